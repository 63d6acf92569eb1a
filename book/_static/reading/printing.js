// Paper is white, and nothing on it unfolds. Code is printed as the reader has set it.
addEventListener("beforeprint", () => {
  const page = document.documentElement.dataset;
  const { theme } = page;
  const folds = document.querySelectorAll("article details:not([open], .above-input)");
  page.theme = "light";
  folds.forEach((fold) => (fold.open = true));

  addEventListener("afterprint", () => {
    page.theme = theme;
    folds.forEach((fold) => (fold.open = false));
  }, { once: true });
});
