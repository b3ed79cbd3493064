// Charts over time. The caption gives the exact values of the bucket under the pointer or the arrow keys.
import { withRest } from "./cut.js";
import { h, nodes, svg } from "./dom.js";
import { amount, counted, span } from "./format.js";

/** @import { Content } from "./dom.js" */

/** @typedef {{times: number[], step: number, end: number}} Axis the start of each bucket, their length, and where the last is cut off, in ms */
/** @typedef {{label: string, values: bigint[]}} Series one value for each bucket */
/** @typedef {{x: (bucket: number) => number, y: (value: number) => number, band: number}} Scale */

const height = 200, right = 8, top = 8, bottom = 22, letterWidth = 7;
const tones = 7;
const day = 86_400_000;

/** Ticks are round, so all of their digits make a short label, and no two labels are the same. */
const tickLabel = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 12 });

/**
 * Round values, evenly spaced, that cover low to high.
 * @param {number} low
 * @param {number} high
 */
function ticks(low, high) {
  // Only counts start from 0, and they have no fractions.
  const rough = Math.max((high - low) / 4, low === 0 ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, i) => (first + i) * step);
}

/**
 * @param {Axis} axis
 * @param {number} time
 */
function timeLabel({ times, step }, time) {
  /** @type {Intl.DateTimeFormatOptions} */
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23", weekday: times.length * step > 2 * day ? "short" : undefined };
  return new Date(time).toLocaleString("en", step >= day ? { month: "short", day: "numeric", timeZone: "UTC" } : clock);
}

/**
 * @param {Axis} axis
 * @param {number[]} extent values that the vertical axis must reach
 * @param {number} initial the bucket that the caption starts on
 * @param {(scale: Scale) => Content} draw
 * @param {(bucket: number) => Content} describe
 */
function frame(axis, extent, initial, draw, describe) {
  const { times } = axis;
  const levels = ticks(Math.min(...extent), Math.max(...extent));
  const low = Math.min(...levels), high = Math.max(...levels);
  // The drawing is scaled to its card, so a phone gets a narrower one to keep the text legible.
  const [width, timeLabels] = innerWidth < 600 ? [340, 4] : [600, 6];
  const left = 12 + letterWidth * Math.max(...levels.map((level) => tickLabel.format(level).length));
  const band = (width - left - right) / times.length;
  /** @type {Scale} */
  const scale = {
    band: Math.min(band, 64),
    x: (bucket) => left + (bucket + 0.5) * band,
    y: (value) => top + ((high - value) / (high - low)) * (height - top - bottom),
  };
  const buckets = times.map((_, i) => svg("rect", { class: "bucket", x: left + i * band, y: top, width: band, height: height - top - bottom }));
  const caption = h("figcaption", { "aria-live": "polite" });
  const every = Math.ceil(times.length / timeLabels);
  const figure = h("figure", { class: "chart", tabindex: 0, "aria-label": "Chart. The left and right arrow keys read it." },
    svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
      levels.map((level) => [
        svg("line", { class: "grid", x1: left, x2: width - right, y1: scale.y(level), y2: scale.y(level) }),
        svg("text", { x: left - 6, y: scale.y(level) + 4, "text-anchor": "end" }, tickLabel.format(level)),
      ]),
      times.map((time, i) => i % every === Math.floor(every / 2) && svg("text", { x: scale.x(i), y: height - 5, "text-anchor": "middle" }, timeLabel(axis, time))),
      draw(scale), buckets),
    caption);

  let chosen = initial;
  /** @param {number} bucket */
  const choose = (bucket) => {
    const time = times[bucket];
    if (time === undefined) return;
    buckets[chosen]?.classList.remove("chosen");
    buckets[(chosen = bucket)]?.classList.add("chosen");
    caption.replaceChildren(...nodes(h("time", { datetime: new Date(time).toISOString() }, span(time, Math.min(time + axis.step, axis.end))), describe(bucket)));
  };
  buckets.forEach((bucket, i) => bucket.addEventListener("pointerenter", () => choose(i)));
  figure.addEventListener("keydown", ({ key }) => choose(chosen + Number(key === "ArrowRight") - Number(key === "ArrowLeft")));
  choose(initial);
  return figure;
}

/**
 * @param {string} label
 * @param {bigint | number} value
 * @param {string} [style]
 */
function reading(label, value, style) {
  return h("span", { class: style }, `${label} `, h("b", {}, amount(value)));
}

/**
 * @param {bigint[]} values
 */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0n);
}

/**
 * Stacked bars, largest series first. Those past the colours available are counted and added up as one.
 * @param {Axis} axis
 * @param {Series[]} all
 */
export function barChart(axis, all) {
  const ranked = all.toSorted((a, b) => Number(sum(b.values) - sum(a.values)));
  /** @param {Series[]} some */
  const totals = (some) => axis.times.map((_, i) => sum(some.map(({ values }) => values[i] ?? 0n)));
  const series = withRest(ranked, tones, (rest) => ({ label: `${counted(rest.length, "other")}:`, values: totals(rest) }));
  const heights = totals(series).map(Number);

  return frame(axis, [0, ...heights], Math.max(0, heights.findLastIndex(Boolean)),
    ({ x, y, band }) => axis.times.map((_, i) => {
      let base = 0;
      return series.map(({ values }, tone) => {
        const value = Number(values[i]);
        base += value;
        return value > 0 && svg("rect", { class: `bar tone${tone}`, x: x(i) - band * 0.38, width: band * 0.76, y: y(base), height: y(base - value) - y(base) });
      });
    }),
    (i) => series.map(({ label, values }, tone) => reading(label, values[i] ?? 0n, `key tone${tone}`)));
}

/**
 * @param {Axis} axis
 * @param {Series} series
 */
export function lineChart(axis, { label, values }) {
  const numbers = values.map(Number);
  return frame(axis, [0, ...numbers], values.length - 1,
    ({ x, y }) => {
      const points = numbers.map((value, i) => `${x(i)},${y(value)}`).join(" ");
      return [
        svg("polygon", { class: "area tone0", points: `${x(0)},${y(0)} ${points} ${x(numbers.length - 1)},${y(0)}` }),
        svg("polyline", { class: "line tone0", points }),
        svg("circle", { class: "bar tone0", cx: x(numbers.length - 1), cy: y(numbers.at(-1) ?? 0), r: 3 }),
      ];
    },
    (i) => reading(label, values[i] ?? 0n, "key tone0"));
}

/**
 * @param {Axis} axis
 * @param {({open: number, high: number, low: number, close: number, volume: bigint} | undefined)[]} candles
 */
export function candleChart(axis, candles) {
  return frame(axis, candles.flatMap((candle) => (candle ? [candle.low * 0.95, candle.high * 1.05] : [])), candles.findLastIndex(Boolean),
    ({ x, y, band }) => candles.map((candle, i) => {
      if (!candle) return undefined;
      const { open, high, low, close } = candle;
      return svg("g", { class: close >= open ? "tone2" : "tone3" },
        svg("line", { class: "wick", x1: x(i), x2: x(i), y1: y(high), y2: y(low) }),
        svg("rect", { class: "bar", x: x(i) - band * 0.32, width: band * 0.64, y: y(Math.max(open, close)) - 1, height: Math.abs(y(open) - y(close)) + 2 }));
    }),
    (i) => {
      const candle = candles[i];
      return candle ? /** @type {const} */ (["open", "high", "low", "close", "volume"]).map((part) => reading(part, candle[part])) : "no sales";
    });
}
