// Numbers and times as people read them.
import { h } from "./dom.js";

const exact = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const moment = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/**
 * Totals arrive as decimal text, since they can pass 2^53.
 * @param {number | string | bigint} value
 */
export function amount(value) {
  return exact.format(typeof value === "string" ? BigInt(value) : value);
}

/** @param {number} value */
export function roughly(value) {
  return short.format(value);
}

/** @param {string | number} time */
export function when(time) {
  const date = new Date(time);
  return h("time", { datetime: date.toISOString(), title: date.toISOString() }, moment.format(date));
}

/** @param {string} id a generated id, which its start identifies well enough on a page */
export function brief(id) {
  return id.slice(0, 8);
}

/**
 * Splits "player:a:b" into its kind and id.
 * @param {string} name
 * @returns {[string, string]}
 */
export function split(name) {
  const colon = name.indexOf(":");
  return [name.slice(0, colon), name.slice(colon + 1)];
}
