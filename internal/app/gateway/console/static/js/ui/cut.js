// Long lists. Whatever is left out is counted, and can be reached.
import { h } from "./dom.js";
import { amount } from "./format.js";

/** @import { Content } from "./dom.js" */

/**
 * The first few lines, and the rest folded under their number.
 * @param {Content[]} lines
 */
export function capped(lines, shown = 4) {
  if (lines.length <= shown + 1) return lines;
  return [lines.slice(0, shown), h("details", { class: "rest" }, h("summary", {}, `${amount(lines.length - shown)} more`), h("div", {}, lines.slice(shown)))];
}

/**
 * The first rows, and one made of all the others.
 * @template Row
 * @param {Row[]} rows
 * @param {number} most how many to return
 * @param {(rest: Row[]) => Row} gather
 */
export function withRest(rows, most, gather) {
  return rows.length > most ? [...rows.slice(0, most - 1), gather(rows.slice(most - 1))] : rows;
}

/**
 * Follows a list to its end, or fails rather than give a part of it.
 * @template Row
 * @param {(cursor?: string) => Promise<Api.Page<Row>>} fetchPage
 */
export async function allPages(fetchPage) {
  const most = 100_000;
  let page = await fetchPage();
  const rows = page.items;
  while (page.next) {
    if (rows.length >= most) throw new Error(`There are over ${amount(most)} rows. Choose a shorter period.`);
    page = await fetchPage(page.next);
    rows.push(...page.items);
  }
  return rows;
}
