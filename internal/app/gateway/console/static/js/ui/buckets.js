// Turns a chosen period into the gateway's buckets, and lines its sparse series up with a chart's axis.
import { get } from "../api.js";
import { h } from "./dom.js";
import { span, when, zone } from "./format.js";

/** @import { Axis, Series } from "./chart.js" */

/** @typedef {{resolution: string, from: string, to: string}} Range */
/**
 * @typedef {object} Period
 * @property {Axis} axis
 * @property {Range} whole the axis's whole buckets
 * @property {Range[]} tail finer buckets that fill the last one up to the end time
 * @property {boolean} ended whether an end time was chosen
 * @property {string} [warning] how it differs from what was asked for
 */

const steps = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

/** @type {Map<string, {label: string, resolution: keyof steps, count: number}>} */
export const periods = new Map([
  ["15m", { label: "15 minutes", resolution: "minute", count: 15 }],
  ["1h", { label: "Hour", resolution: "minute", count: 60 }],
  ["24h", { label: "24 hours", resolution: "hour", count: 24 }],
  ["7d", { label: "7 days", resolution: "hour", count: 168 }],
  ["30d", { label: "30 days", resolution: "day", count: 30 }],
  ["90d", { label: "90 days", resolution: "day", count: 90 }],
]);

/** @type {(time: number, step: number) => number} */
const floor = (time, step) => Math.floor(time / step) * step;

/** @type {(resolution: string, from: number, to: number) => Range} */
const range = (resolution, from, to) => ({ resolution, from: new Date(from).toISOString(), to: new Date(to).toISOString() });

/**
 * @param {number} step
 * @param {Range} whole
 * @param {Range[]} tail
 * @param {boolean} ended
 * @returns {Period}
 */
function covering(step, whole, tail, ended) {
  const start = Date.parse(whole.from), end = Date.parse((tail.at(-1) ?? whole).to);
  return { axis: { step, end, times: Array.from({ length: Math.ceil((end - start) / step) }, (_, i) => start + i * step) }, whole, tail, ended };
}

/**
 * The whole buckets that end by an end time or, with none, reach into the present one.
 * @param {string} name one of periods
 * @param {string | undefined} until
 */
export function wholePeriod(name, until) {
  const chosen = periods.get(name), time = until ? Date.parse(until) : Date.now();
  if (!chosen || isNaN(time)) throw new Error("The link names a period that the console does not know.");
  const step = steps[chosen.resolution], end = floor(time, step) + (until ? 0 : step);
  return covering(step, range(chosen.resolution, end - chosen.count * step, end), [], Boolean(until));
}

/**
 * Like wholePeriod, but true to the minute of an end time, as far as minutes are still kept.
 * @param {string} name
 * @param {string | undefined} until
 * @param {string} asset
 * @returns {Promise<Period>}
 */
export async function exactPeriod(name, until, asset) {
  const asked = wholePeriod(name, until), { whole, ended, axis: { step } } = asked;
  const tail = [];
  let reached = Date.parse(whole.to);
  for (const [resolution, length] of Object.entries(steps)) {
    const end = floor(Date.parse(until ?? ""), length);
    if (end > reached) tail.push(range(resolution, reached, (reached = end)));
  }
  const minutes = [whole, ...tail].find(({ resolution }) => resolution === "minute");
  const kept = minutes && await get("economy/coverage", { asset, ...minutes });
  if (kept?.resolution !== "hour") return covering(step, whole, tail, ended);
  if (minutes !== whole) return { ...covering(step, whole, tail.slice(0, -1), ended), warning: "Minute data for this time has expired, so this stops at the last whole hour." };
  return {
    ...covering(steps.hour, range("hour", Date.parse(kept.from), Date.parse(kept.to)), [], ended),
    warning: `Minute data for ${span(Date.parse(whole.from), Date.parse(whole.to))} has expired, so this shows all of the hours around it.`,
  };
}

/**
 * Says what the figures below it cover.
 * @param {Period} period
 */
export function coverage({ axis, whole, tail, ended, warning }) {
  return [
    warning && h("p", { class: "callout warn" }, warning),
    h("p", { class: "coverage muted" },
      "From ", when(whole.from), " to ", ended ? when(axis.end) : "now", `, ${zone(axis.end)}. By the ${whole.resolution}`,
      whole.resolution === "day" ? ", and days begin at 00:00 UTC." : ".",
      tail.length > 0 && [" Active players and exports stop at ", when(whole.to), "."]),
  ];
}

/**
 * Reads a series over a whole period.
 * @template Row
 * @param {Period} period
 * @param {(range: Range) => Promise<Row[]>} read
 */
export async function across({ whole, tail }, read) {
  return (await Promise.all([whole, ...tail].map(read))).flat();
}

/**
 * @template {Api.Bucket} Row
 * @param {Axis} axis
 * @param {Row[]} rows
 * @returns {Row[][]} the rows of each bucket
 */
export function byBucket({ times, step }, rows) {
  const grouped = Map.groupBy(rows, ({ start }) => floor(Date.parse(start), step));
  return times.map((time) => grouped.get(time) ?? []);
}

/**
 * @template {Api.Bucket} Row
 * @param {Axis} axis
 * @param {Row[]} rows
 * @param {(row: Row) => string} label
 * @param {(row: Row) => string | number} value
 * @returns {Series[]} a series of sums for each label
 */
export function seriesBy(axis, rows, label, value) {
  return [...Map.groupBy(rows, label)].map(([name, own]) => ({
    label: name,
    values: byBucket(axis, own).map((bucket) => bucket.reduce((total, row) => total + BigInt(value(row)), 0n)),
  }));
}

/**
 * The filters that choose a period.
 * @param {string} name the one chosen
 * @param {boolean} byMinute whether to offer those that are
 * @returns {import("./parts.js").Field[]}
 */
export function periodFields(name, byMinute) {
  const offered = [...periods].filter(([, { resolution }]) => byMinute || resolution !== "minute");
  return [
    { name: "period", label: "Period", options: offered.map(([value, { label }]) => [value, label]), fallback: name },
    { name: "until", label: "Ending (now if empty)", type: "datetime-local" },
  ];
}
