// The search page: answers as the reader types, and keeps the query in the address.
(() => {
  const { FORMULA, search, terms } = BookSearch;
  const PAGE_SIZE = 20;
  const SNIPPET = 44; // in words and formulas
  const LEAD = 10; // how many of those come before the first match
  const LONG_FORMULA = 160; // characters of LaTeX

  const form = document.querySelector(".bd-search-container form");
  const [status, list, more] = ["status", "results", "more"]
    .map((name) => document.getElementById(`search-${name}`));
  let found, timer;

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  // A text as words and formulas, each with the space after it and the sought terms in it.
  function pieces(text) {
    const all = text.split(FORMULA).flatMap((part, index) => (index % 2
      ? { text: part, isFormula: true }
      : (part.match(/\s+|\S+\s*/g) ?? []).map((word) => ({ text: word }))));
    const sought = (words) => terms(words).filter((term) => found.sought.has(term));
    all.forEach((piece, index) => {
      piece.matches = sought(piece.text);
      const before = all[index - 1];
      const pair = before ? sought(before.text + piece.text).filter((term) => term.includes(" ")) : [];
      if (pair.length && !before.matches.length && !piece.matches.length) {
        before.matches = piece.matches = pair; // "Lemma" and "2"
      }
    });
    return all;
  }

  function render({ text, isFormula, matches }) {
    const tag = matches.length ? "mark" : "span";
    if (!isFormula) {
      const [, word, rest] = text.match(/^(.*?)([.,;:]?\s*)$/s);
      return matches.length ? [element(tag, "", word), rest] : text;
    }
    if (text.length > LONG_FORMULA && !matches.length) return "…";
    const oneLine = text.replace(/\\(begin|end)\{(aligned|gathered|split)\}|\\tag\*?\{.*?\}/g, "");
    const latex = oneLine.includes("\\begin") ? oneLine : oneLine.replace(/&|\\\\(\[.*?\])?/g, " ");
    return element(tag, "", element("span", "math", `\\(${latex}\\)`));
  }

  const unmarked = (text) => pieces(text).flatMap((piece) => render({ ...piece, matches: [] }));

  // The stretch that holds the most of the sought terms; the earliest, among equals.
  function snippet(text, fromTheStart) {
    const all = pieces(text);
    const variety = (start) => new Set(all.slice(start, start + SNIPPET).flatMap((piece) => piece.matches)).size;
    const starts = all.flatMap((piece, index) => (piece.matches.length ? Math.max(0, index - LEAD) : []));
    const start = fromTheStart ? 0 : starts.reduce((best, each) => (variety(each) > variety(best) ? each : best), 0);
    const shown = all.slice(start, start + SNIPPET).flatMap(render);
    return [start ? "… " : "", ...shown, start + SNIPPET < all.length ? " …" : ""];
  }

  function item({ passage, isNamed, onlyInCode }) {
    const { page } = passage;
    const link = element("a", "", ...unmarked(passage.title));
    link.href = `${page.url}#${passage.anchor}`;
    const chapter = page.chapter ? `${page.chapter}. ${page.title}` : page.title;
    const place = [passage.source || page.paper, chapter, onlyInCode && "in the code or output below"];
    return element(
      "li", "", link,
      element("p", "search-place", ...unmarked(place.filter(Boolean).join(" · "))),
      element("p", "search-snippet", ...snippet(passage.shown.text, isNamed)),
    );
  }

  function showMore() {
    const shown = list.children.length;
    const items = found.hits.slice(shown, shown + PAGE_SIZE).map(item);
    list.append(...items);
    more.hidden = list.children.length === found.hits.length;
    typeset(list); // from reading/formulas.js
    return items;
  }

  function describe(query, { hits, complete }) {
    if (!query) return "Try a result (g-prior theorem 1), a term (KL support) or a function (gprior.fit).";
    if (!hits.length) return `Nothing in the book matches “${query}”.`;
    const count = hits.length === 1 ? "1 passage" : `${hits.length} passages`;
    return `${count} for ${complete ? "" : "a part of "}“${query}”.`;
  }

  function answer() {
    const query = form.q.value.trim();
    found = search(query);
    status.textContent = describe(query, found);
    list.replaceChildren();
    showMore();
    history.replaceState(null, "", `?${new URLSearchParams({ q: query })}`);
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(answer, 150);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    clearTimeout(timer);
    answer();
  });
  more.addEventListener("click", () => showMore()[0].querySelector("a").focus());

  form.q.value = new URLSearchParams(location.search).get("q") ?? "";
  answer();
  // On a phone the keyboard would cover the results.
  if (!form.q.value || matchMedia("(hover: hover)").matches) form.q.focus();
})();
