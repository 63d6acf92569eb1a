// Replaces the theme's 1.5 MB script of this name, since its icon font draws the same
// icons. As that script did, keep them from screen readers.
for (const icon of document.querySelectorAll(".fa-solid, .fas, .fab")) icon.ariaHidden = true;
