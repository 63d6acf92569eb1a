// Two things that would otherwise come late, and each cost a second layout of the page.
{
  // The colour scheme, which the theme settles only once the page has been drawn.
  const page = document.documentElement.dataset;
  if (page.mode === "auto") {
    page.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  }

  // The fonts of the icons and of the usual formulas.
  const upright = ["Main", "AMS", "Caligraphic", "Typewriter", "Size1", "Size2", "Size3", "Size4"];
  for (const name of upright) document.fonts.load(`1em KaTeX_${name}`);
  document.fonts.load("italic 1em KaTeX_Math");
  document.fonts.load("900 1em 'Font Awesome 6 Free'");
}
