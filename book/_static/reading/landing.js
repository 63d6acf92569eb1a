// Brings a link's target into view: out of a closed fold, and from behind a drawer.
(() => {
  const targetOf = (hash) => document.getElementById(decodeURIComponent(hash.slice(1)));

  function unfold(target) {
    for (let fold = target; (fold = fold?.closest("details")); fold = fold.parentElement) {
      fold.open = true;
    }
  }

  function land() {
    const target = targetOf(location.hash);
    unfold(target);
    target?.scrollIntoView();
  }

  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a[href]");
    if (!link) return;
    link.closest("dialog")?.close();
    // Before the browser follows the link; it may already be in the address bar.
    if (link.hash && link.pathname === location.pathname) unfold(targetOf(link.hash));
  });
  addEventListener("hashchange", () => unfold(targetOf(location.hash)));

  // After a reload or Back, the browser restores the reader's own place.
  unfold(targetOf(location.hash));
  if (performance.getEntriesByType("navigation")[0].type !== "navigate") return;
  land();

  // Fonts and pictures move the target. Follow it, unless the reader has moved on.
  let untouched = true;
  for (const act of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(act, () => (untouched = false), { once: true, passive: true });
  }
  addEventListener("load", () => document.fonts.ready.then(() => untouched && land()));
})();
