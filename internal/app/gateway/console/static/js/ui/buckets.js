// Lines the gateway's sparse series up with a chart's axis.

/** @import { Axis, Series } from "./chart.js" */

const minute = 60_000, hour = 60 * minute, day = 24 * hour;

export const periods = new Map([
  ["15m", { label: "15 minutes", resolution: "minute", step: minute, count: 15 }],
  ["1h", { label: "Hour", resolution: "minute", step: minute, count: 60 }],
  ["24h", { label: "24 hours", resolution: "hour", step: hour, count: 24 }],
  ["7d", { label: "7 days", resolution: "hour", step: hour, count: 168 }],
  ["90d", { label: "90 days", resolution: "day", step: day, count: 90 }],
]);

/**
 * @param {string} name one of periods
 * @param {number} until in ms; the last bucket holds it
 * @returns {{axis: Axis, range: {resolution: string, from: string, to: string}}}
 */
export function period(name, until) {
  const chosen = periods.get(name);
  if (!chosen || isNaN(until)) throw new Error("The link names a period that the console does not know.");
  const { resolution, step, count } = chosen;
  const end = (Math.floor(until / step) + 1) * step;
  const start = end - count * step;
  return {
    axis: { step, times: Array.from({ length: count }, (_, i) => start + i * step) },
    range: { resolution, from: new Date(start).toISOString(), to: new Date(end).toISOString() },
  };
}

/**
 * @template {Api.Bucket} Row
 * @param {Axis} axis
 * @param {Row[]} rows
 * @returns {Row[][]} the rows of each bucket
 */
export function byBucket({ times }, rows) {
  const grouped = Map.groupBy(rows, ({ start }) => Date.parse(start));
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
