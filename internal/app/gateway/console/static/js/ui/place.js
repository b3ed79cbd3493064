// Keeps the reader's place for Back: how far each list was loaded, and the scroll. It keeps none of their content.
// It also keeps the keyboard's place when a page is drawn again.

/** @returns {{pages?: Record<string, number>, top?: number}} */
const place = () => history.state ?? {};

/** @param {string} list */
export function pagesLoaded(list) {
  return place().pages?.[list] ?? 1;
}

/**
 * @param {string} list
 * @param {number} count
 */
export function notePagesLoaded(list, count) {
  history.replaceState({ ...place(), pages: { ...place().pages, [list]: count } }, "");
}

// The browser would restore the scroll before the page has loaded.
history.scrollRestoration = "manual";
for (const type of ["click", "submit"]) addEventListener(type, () => history.replaceState({ ...place(), top: scrollY }, ""), { capture: true });

/** @param {Element} control */
const nameOf = (control) => control.getAttribute("name") ?? control.textContent;

/** @param {string | null} name */
const controlsNamed = (name) => [...document.querySelectorAll("nav a, #top select, main :is(.filters [name], button)")].filter((control) => nameOf(control) === name);

/** @type {() => Element | undefined} finds the new drawing of the control that had the focus */
let successor = () => undefined;

function noteFocus() {
  const focused = document.activeElement ?? document.body;
  const name = nameOf(focused), index = controlsNamed(name).indexOf(focused);
  successor = index < 0 ? () => undefined : () => controlsNamed(name)[index];
}

const arrival = new MutationObserver(() => {
  if (document.querySelector("main [aria-busy]")) return;
  arrival.disconnect();
  const { top } = place();
  if (top) scrollTo({ top });
  const control = successor();
  if (control instanceof HTMLElement && document.activeElement === document.body) control.focus({ preventScroll: true });
});
const awaitArrival = () => arrival.observe(document.body, { childList: true, subtree: true });
// These run before main.js draws, since it imports this.
addEventListener("hashchange", noteFocus);
addEventListener("hashchange", awaitArrival);
