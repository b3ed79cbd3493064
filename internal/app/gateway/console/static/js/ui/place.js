// Keeps the reader's place for Back: how far each list was loaded, and the scroll. It keeps none of their content.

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

const arrival = new MutationObserver(() => {
  if (document.querySelector("main [aria-busy]")) return;
  arrival.disconnect();
  const { top } = place();
  if (top) scrollTo({ top });
});
const awaitArrival = () => arrival.observe(document.body, { childList: true, subtree: true });
addEventListener("hashchange", awaitArrival);
