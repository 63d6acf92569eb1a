// Shows the statement behind a link on hover or keyboard focus. A tap just follows the link.
// `typeset` is from reading/formulas.js.
(() => {
  const ROOT = new URL("..", document.currentScript.src).href;
  const REST_MS = 250; // a pointer that only passes over a link opens nothing
  const GRACE_MS = 250; // time to move from the link into its preview
  const GAP = 8;

  const loading = new Map();
  let wanted = null; // the link whose preview is open, or on its way
  let pointed, pointerY, opening, closing, panel;

  function load(tag, attributes) {
    const address = attributes.src ?? attributes.href;
    if (!loading.has(address)) {
      const element = Object.assign(document.createElement(tag), attributes);
      loading.set(address, new Promise((resolve) => {
        element.onload = () => resolve(element);
        element.onerror = () => { loading.delete(address); resolve(element); };
        document.head.append(element);
      }));
    }
    return loading.get(address);
  }

  async function statementBehind(link) {
    const [page, id] = new URL(link.getAttribute("href"), location).href.split("#");
    // A link to this page has no file name if the server hides it.
    const here = link.getAttribute("href").startsWith("#");
    if (!page.startsWith(ROOT) || (here && link.closest(`#${CSS.escape(id)}`))) return;
    const name = here ? `${DOCUMENTATION_OPTIONS.pagename}.html` : page.slice(ROOT.length);
    const [script] = await Promise.all([
      load("script", { src: `${ROOT}_previews/${name}.js` }),
      load("link", { rel: "stylesheet", href: `${ROOT}_static/previews.css` }),
    ]);
    return script.previews?.[id];
  }

  // Beside the line of the link that the pointer is on, and never over it.
  function place() {
    const lines = [...wanted.getClientRects()];
    const line = lines.find((each) => each.top <= pointerY && pointerY <= each.bottom)
      ?? wanted.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const above = line.top - 2 * GAP;
    const below = clientHeight - line.bottom - 2 * GAP;
    const goesBelow = below >= Math.min(panel.scrollHeight, above);
    const left = Math.min(line.left, clientWidth - panel.offsetWidth - GAP);
    Object.assign(panel.style, {
      left: `${Math.max(GAP, left)}px`,
      top: goesBelow ? `${line.bottom + GAP}px` : "auto",
      bottom: goesBelow ? "auto" : `${clientHeight - line.top + GAP}px`,
      maxHeight: `${goesBelow ? below : above}px`,
      visibility: above < -line.height || below < -line.height ? "hidden" : "visible",
    });
  }

  async function open(link, atY) {
    close();
    [wanted, pointerY] = [link, atY];
    const statement = await statementBehind(link);
    if (!statement || wanted !== link || panel) return;
    panel = document.createElement("div");
    panel.id = "preview";
    panel.setAttribute("role", "tooltip");
    panel.innerHTML = statement; // written, and escaped, by Sphinx
    document.querySelector(".bd-content").append(panel);
    link.setAttribute("aria-describedby", panel.id);
    typeset(panel);
    place();
    document.fonts.ready.then(() => panel && place());
  }

  function close() {
    clearTimeout(closing);
    if (panel) {
      panel.remove();
      wanted.removeAttribute("aria-describedby");
    }
    wanted = panel = null;
  }

  const linkAt = (node) => node.closest?.('article a[href*="#"]:not(.headerlink, [href$="#"])');

  // Only a pointer that moves opens a preview: not one that the page scrolls under.
  document.addEventListener("pointermove", ({ target, pointerType, clientY }) => {
    const link = pointerType === "touch" ? null : linkAt(target);
    if (link === pointed) return;
    pointed = link;
    clearTimeout(opening);
    if (link && link !== wanted) opening = setTimeout(open, REST_MS, link, clientY);
  });
  document.addEventListener("pointerover", ({ target }) => {
    clearTimeout(closing);
    const stays = !wanted || wanted.matches(":focus-visible") || wanted.contains(target);
    if (!stays && !panel?.contains(target)) closing = setTimeout(close, GRACE_MS);
  });

  document.addEventListener("focusin", ({ target }) => {
    if (linkAt(target) && target.matches(":focus-visible")) open(target);
  });
  document.addEventListener("focusout", ({ target }) => {
    if (target === wanted && !panel?.matches(":active")) close();
  });
  document.addEventListener("click", ({ target }) => {
    clearTimeout(opening);
    if (!panel?.contains(target)) close();
  });
  document.addEventListener("scroll", () => panel && place(), { passive: true });
  window.addEventListener("resize", close);

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
    const lines = { ArrowDown: 3, ArrowUp: -3 }[event.key];
    if (lines && panel && panel.scrollHeight > panel.clientHeight) {
      panel.scrollBy(0, lines * parseFloat(getComputedStyle(panel).lineHeight));
      event.preventDefault();
    }
  });
})();
