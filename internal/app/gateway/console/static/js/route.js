// The address holds everything that a page shows, so that any page can be shared as a link.

/** @typedef {Record<string, string | number | boolean | undefined>} Params */

/**
 * @param {Params} params
 * @returns {string} a query with its "?", or "" if no parameter is set
 */
export function query(params) {
  const set = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  return set.length ? `?${new URLSearchParams(set.map(([name, value]) => [name, String(value)]))}` : "";
}

/**
 * @param {string} page
 * @param {Params} params
 */
export function link(page, params = {}) {
  return `#/${page}${query(params)}`;
}

/** @returns {{page: string, params: Record<string, string>}} */
export function current() {
  const [page = "", ...rest] = location.hash.replace(/^#\/*/, "").split("?");
  return { page, params: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

/** Draws the present page again. */
export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {string} href */
export function go(href) {
  if (href === location.hash) refresh();
  else location.hash = href;
}
