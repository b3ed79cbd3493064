// Where an asset comes from, where it goes, and what things cost.
import { get } from "../api.js";
import { current, link, refresh } from "../route.js";
import { across, byBucket, coverage, exactPeriod, periodFields, seriesBy } from "../ui/buckets.js";
import { barChart, candleChart, lineChart, sum } from "../ui/chart.js";
import { allPages, capped, withRest } from "../ui/cut.js";
import { h } from "../ui/dom.js";
import { amount, counted, percent } from "../ui/format.js";
import { live } from "../ui/live.js";
import { assetName, playerLink } from "../ui/names.js";
import { card, emptyView, exportButton, filters, heading, later, stats, table } from "../ui/parts.js";

/** @import { Period } from "../ui/buckets.js" */
/** @import { Axis } from "../ui/chart.js" */
/** @import { Content } from "../ui/dom.js" */

/** @typedef {{label: Content, sum: bigint}} Share */

const pageRows = 5000, shareRows = 9, priceCharts = 3;

const allAssets = () => allPages((cursor) => get("economy/assets", { cursor, limit: pageRows }));

/** @param {{amount: Api.Total}[]} rows */
const total = (rows) => sum(rows.map((row) => BigInt(row.amount)));

/** @param {string} text */
const aside = (text) => h("span", { class: "muted" }, text);

/**
 * @param {Axis} axis
 * @param {Api.Flow[]} flows
 */
function flowChart(axis, flows) {
  return flows.length ? barChart(axis, seriesBy(axis, flows, ({ activity }) => activity, (flow) => flow.amount)) : emptyView("None in this period");
}

/**
 * @param {string} title
 * @param {Share[]} rows parts that add up to the whole
 * @param {string} tone
 */
function shareTable(title, rows, tone) {
  const whole = Number(sum(rows.map((row) => row.sum)));
  return table(rows, [
    [title, ({ label }) => label],
    ["Amount", (row) => amount(row.sum), "number"],
    ["Share", (row) => {
      const share = h("div", { class: `share ${tone}` }, percent(Number(row.sum) / whole, 2));
      share.style.setProperty("--share", `${(100 * Number(row.sum)) / whole}%`);
      return share;
    }, "number"],
  ]);
}

/**
 * @param {Api.Flow[]} flows all of one direction
 * @param {"source" | "sink"} direction
 */
function largest(flows, direction) {
  if (!flows.length) return emptyView(`Nothing was ${direction === "source" ? "minted" : "burned"} in this period`);
  /** @type {Share[]} */
  const rows = [...Map.groupBy(flows, ({ activity, reason }) => JSON.stringify([activity, reason])).values()]
    .map((same) => ({ label: [same[0]?.activity, same[0]?.reason && aside(` ${same[0].reason}`)], sum: total(same) }))
    .sort((a, b) => Number(b.sum - a.sum));
  const shown = withRest(rows, shareRows, (rest) => ({ label: aside(counted(rest.length, `other ${direction}`)), sum: sum(rest.map((row) => row.sum)) }));
  return shareTable("Activity and reason", shown, direction === "source" ? "tone2" : "tone3");
}

/**
 * @param {string} asset
 * @param {Api.Total} supply
 */
function holders(asset, supply) {
  return later(async () => {
    const { items } = await get("economy/holders", { asset, limit: shareRows - 1 });
    /** @type {Share[]} */
    const rows = items.map((holder) => ({ label: playerLink(holder.playerId), sum: BigInt(holder.amount) }));
    const rest = BigInt(supply) - total(items);
    if (rest > 0) rows.push({ label: aside("Other players, escrows and vaults"), sum: rest });
    return rows.length ? shareTable("Player", rows, "tone0") : emptyView("Nobody holds any");
  });
}

/**
 * A bucket with no point keeps the supply of the one before.
 * @param {Axis} axis
 * @param {Api.Supply["points"]} points
 * @param {Api.Total} atEnd
 */
function supplyChart(axis, points, atEnd) {
  const [first] = points;
  let level = first ? BigInt(first.supply) - BigInt(first.minted) + BigInt(first.burned) : BigInt(atEnd);
  return lineChart(axis, { label: "supply", values: byBucket(axis, points).map((own) => (level = BigInt(own.at(-1)?.supply ?? level))) });
}

/** @param {Api.Candle[]} candles oldest first */
function joined(candles) {
  const [first] = candles, last = candles.at(-1);
  return first && last && {
    open: first.open, close: last.close, volume: sum(candles.map(({ volume }) => BigInt(volume))),
    high: Math.max(...candles.map(({ high }) => high)), low: Math.min(...candles.map(({ low }) => low)),
  };
}

/**
 * An asset's prices in each currency and, for a currency, the prices of what is sold for it.
 * @param {Period} period
 * @param {Api.Asset[]} assets
 * @param {string} chosen
 */
function priceCards(period, assets, chosen) {
  const markets = assets.flatMap(({ asset, soldFor = [] }) => soldFor.map((currency) => ({ asset, currency })));
  const others = markets.filter(({ asset, currency }) => currency === chosen && asset !== chosen), rest = others.slice(priceCharts);
  const shown = [...markets.filter(({ asset }) => asset === chosen), ...others.slice(0, priceCharts)];
  if (!shown.length) return card("Market prices", emptyView("No sale yet", "Prices appear once an order of a single asset is sold."));
  return [
    shown.map((market) => card(`${assetName(market.asset)}: price in ${assetName(market.currency)}`,
      later(async () => {
        const candles = await across(period, async (range) => (await get("economy/prices", { ...market, ...range })).items);
        return candles.length ? candleChart(period.axis, byBucket(period.axis, candles).map(joined)) : emptyView("No sale in this period");
      }),
      exportButton("economy/prices", { ...market, ...period.whole }))),
    rest.length > 0 && card(`${amount(rest.length)} more sold for ${assetName(chosen)}`, h("div", { class: "padded links" },
      capped(rest.map(({ asset }) => h("a", { href: link("economy", { ...current().params, asset }) }, assetName(asset))), 20))),
  ];
}

/** @param {Period} period */
function trafficCards(period) {
  const { axis, whole, tail } = period;
  // Different players do not add up across buckets, so these leave the tail out.
  const wholeAxis = tail.length ? { ...axis, times: axis.times.slice(0, -1) } : axis;
  return [
    card("Active players", later(async () => {
      const { items } = await get("economy/activity", whole);
      return items.length ? barChart(wholeAxis, seriesBy(wholeAxis, items, () => "players", ({ players }) => players)) : emptyView(tail.length ? `Nobody played in this period's whole ${whole.resolution}s` : "Nobody played in this period");
    }), exportButton("economy/activity", whole)),
    card("Rejections", later(async () => {
      const items = await across(period, async (range) => (await get("economy/rejections", range)).items);
      return items.length ? barChart(axis, seriesBy(axis, items, ({ code }) => code, ({ count }) => count)) : emptyView("No command was rejected in this period");
    }), exportButton("economy/rejections", whole)),
  ];
}

/**
 * @param {string} asset
 * @param {Api.Asset[]} assets
 * @param {Period} period
 */
async function report(asset, assets, period) {
  const { axis, whole, ended } = period;
  const [flows, supplies] = await Promise.all([
    across(period, (range) => allPages((cursor) => get("economy/flows", { asset, ...range, cursor, limit: pageRows }))),
    across(period, async (range) => [await get("economy/supply", { asset, ...range })]),
  ]);
  const { atEnd = "0", current: now = "0" } = supplies.at(-1) ?? {};
  const sources = flows.filter(({ direction }) => direction === "source"), sinks = flows.filter(({ direction }) => direction === "sink");
  const net = total(sources) - total(sinks);
  return [
    coverage(period),
    stats([
      ended ? ["Supply at the end", amount(atEnd)] : ["Supply now", amount(now)],
      ["Minted", amount(total(sources))],
      ["Burned", amount(total(sinks))],
      ["Net change", `${net > 0 ? "+" : ""}${amount(net)}`],
    ]),
    h("div", { class: "pair" },
      card("Sources", flowChart(axis, sources), exportButton("economy/flows", { asset, ...whole })),
      card("Sinks", flowChart(axis, sinks)),
      card("Largest sources", largest(sources, "source")),
      card("Largest sinks", largest(sinks, "sink")),
      card("Supply", supplyChart(axis, supplies.flatMap(({ points }) => points), atEnd), exportButton("economy/supply", { asset, ...whole })),
      card("Top holders now", holders(asset, now), exportButton("economy/holders", { asset, limit: 100 }, "Export the top 100")),
      priceCards(period, assets, asset),
      trafficCards(period)),
  ];
}

/**
 * @param {Record<string, string>} params
 * @param {Node} tabs
 */
export async function flowsTab({ asset, period: name = "1h", until }, tabs) {
  const known = await allAssets();
  // A currency that things are sold for is the likeliest to be of interest.
  const chosen = asset ?? known.flatMap(({ soldFor = [] }) => soldFor)[0] ?? known[0]?.asset;
  if (chosen === undefined) {
    return [heading("Economy", "Sources and sinks"), tabs, live(async () => {
      if ((await allAssets()).length && tabs.isConnected) refresh();
      return h("div", { class: "card" }, emptyView("Nothing has been minted yet", "Charts appear after the first grant."));
    })];
  }
  const form = filters([{ name: "asset", label: "Asset", options: known.map((one) => [one.asset, assetName(one.asset)]), fallback: chosen }, ...periodFields(name, true)]);
  const listed = new Set([chosen, ...known.map((one) => one.asset)]);
  return [heading("Economy", assetName(chosen), form), tabs, (until ? later : live)(async () => {
    const [assets, period] = await Promise.all([allAssets(), exactPeriod(name, until, chosen)]);
    for (const fresh of assets.filter((one) => !listed.has(one.asset))) {
      listed.add(fresh.asset);
      form.querySelector("[name=asset]")?.append(h("option", { value: fresh.asset }, assetName(fresh.asset)));
    }
    return report(chosen, assets, period);
  })];
}
