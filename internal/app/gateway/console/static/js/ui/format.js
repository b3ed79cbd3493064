// Numbers and times as people read them.
import { h } from "./dom.js";

const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 3, maximumSignificantDigits: 4, roundingPriority: "morePrecision" });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1, roundingMode: "trunc" });
const moment = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
const minutes = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });

/**
 * Totals arrive as decimal text, since they can pass 2^53.
 * @param {number | string | bigint} value
 */
export function amount(value) {
  return exact.format(typeof value === "string" ? BigInt(value) : value);
}

/** @param {number} value */
export function roughly(value) {
  return (value < 10_000 ? exact : short).format(value);
}

/** @param {number} share */
export function percent(share, digits = 4) {
  return share.toLocaleString("en", { style: "percent", maximumSignificantDigits: digits, maximumFractionDigits: 1, roundingPriority: "morePrecision" });
}

/**
 * @param {number} count
 * @param {string} noun one whose plural adds an s
 */
export function counted(count, noun) {
  return `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string | number} time */
export function clock(time) {
  return timeOfDay.format(new Date(time));
}

/**
 * @param {number} from
 * @param {number} to
 */
export function span(from, to) {
  return minutes.formatRange(from, to);
}

/**
 * The browser's time zone, with its offset at a time.
 * @param {number} time
 */
export function zone(time) {
  const offset = new Intl.DateTimeFormat("en", { timeZoneName: "shortOffset" }).formatToParts(time).at(-1)?.value;
  const name = moment.resolvedOptions().timeZone;
  return name === "UTC" ? name : `${name} (${offset})`;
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
