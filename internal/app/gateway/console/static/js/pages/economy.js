// Where an asset comes from, where it goes, and what things cost.
import { get } from "../api.js";
import { byBucket, period, periods, seriesBy } from "../ui/buckets.js";
import { barChart, candleChart, lineChart, sum } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { amount } from "../ui/format.js";
import { assetName } from "../ui/names.js";
import { card, empty, exportButton, filters, heading, later, live, stats, table } from "../ui/parts.js";
import { topHolders } from "./home.js";

/** @import { Axis } from "../ui/chart.js" */
/** @import { Params } from "../route.js" */

/** Reasons are the studio's own labels, so there may be any number of flows. */
const pageRows = 5000, mostRows = 100_000;

/**
 * @template Row
 * @param {(cursor?: string) => Promise<Api.Page<Row>>} fetchPage
 */
async function allPages(fetchPage) {
  let page = await fetchPage();
  const rows = page.items;
  while (page.next) {
    if (rows.length >= mostRows) throw new Error(`There are over ${amount(mostRows)} rows. Choose a shorter period.`);
    page = await fetchPage(page.next);
    rows.push(...page.items);
  }
  return rows;
}

/** @param {Api.Flow[]} flows */
const total = (flows) => sum(flows.map((flow) => BigInt(flow.amount)));

/**
 * @param {Axis} axis
 * @param {Api.Flow[]} flows
 */
function flowChart(axis, flows) {
  return flows.length ? barChart(axis, seriesBy(axis, flows, ({ activity }) => activity, (flow) => flow.amount)) : empty("None in this period");
}

/** @param {Api.Flow[]} flows */
function largestFlows(flows) {
  const rows = [...Map.groupBy(flows, ({ direction, activity, reason }) => JSON.stringify([direction, activity, reason])).values()]
    .map((same) => ({ ...same[0], sum: total(same) }))
    .sort((a, b) => Number(b.sum - a.sum))
    .slice(0, 10);
  const largest = Number(rows[0]?.sum);
  if (!rows.length) return empty("Nothing was minted or burned in this period");
  return table(rows, [
    ["Activity", ({ activity }) => activity],
    ["Reason", ({ reason }) => reason ?? h("span", { class: "muted" }, "none")],
    ["Amount", (row) => h("span", { class: row.direction === "source" ? "gain" : "loss" }, `${row.direction === "source" ? "+" : "−"}${amount(row.sum)}`), "number"],
    ["Size", (row) => {
      const bar = h("div", { class: `share ${row.direction === "source" ? "tone2" : "tone3"}` });
      bar.style.setProperty("--share", `${(100 * Number(row.sum)) / largest}%`);
      return bar;
    }],
  ]);
}

/**
 * A bucket with no point keeps the supply of the one before.
 * @param {Axis} axis
 * @param {Api.Supply} supply
 * @param {boolean} toPresent whether the period reaches the present
 */
function supplyChart(axis, { current, points }, toPresent) {
  const [first] = points;
  if (!first && !toPresent) return empty("The supply did not change in this period");
  let level = first ? BigInt(first.supply) - BigInt(first.minted) + BigInt(first.burned) : BigInt(current);
  return lineChart(axis, { label: "supply", values: byBucket(axis, points).map(([point]) => (level = point ? BigInt(point.supply) : level)) });
}

/**
 * An item's prices in each currency, or the prices of what is sold for a currency.
 * @param {Axis} axis
 * @param {Params} range
 * @param {Api.Asset[]} assets
 * @param {string} chosen
 */
function priceCards(axis, range, assets, chosen) {
  const markets = assets.flatMap(({ asset, soldFor = [] }) => soldFor.map((currency) => ({ asset, currency })))
    .filter(({ asset, currency }) => asset === chosen || currency === chosen);
  if (!markets.length) return [card("Market prices", empty("No sale yet", "Prices appear once an order of a single asset is sold."))];
  return markets.slice(0, 3).map((market) => card(`${assetName(market.asset)}: price in ${assetName(market.currency)}`,
    later(async () => {
      const { items } = await get("economy/prices", { ...market, ...range });
      if (!items.length) return empty("No sale in this period");
      return candleChart(axis, byBucket(axis, items).map(([candle]) => candle && { ...candle, volume: BigInt(candle.volume) }));
    }),
    exportButton("economy/prices", { ...market, ...range })));
}

/**
 * @param {Axis} axis
 * @param {Params} range
 */
function trafficCards(axis, range) {
  return [
    card("Active players", later(async () => {
      const { items } = await get("economy/activity", range);
      return items.length ? barChart(axis, seriesBy(axis, items, () => "players", ({ players }) => players)) : empty("Nobody played in this period");
    }), exportButton("economy/activity", range)),
    card("Rejections", later(async () => {
      const { items } = await get("economy/rejections", range);
      return items.length ? barChart(axis, seriesBy(axis, items, ({ code }) => code, ({ count }) => count)) : empty("No command was rejected in this period");
    }), exportButton("economy/rejections", range)),
  ];
}

/**
 * @param {string} asset
 * @param {Api.Asset[]} assets
 * @param {string} name a period's
 * @param {string | undefined} until
 */
async function report(asset, assets, name, until) {
  const { axis, range } = period(name, until ? Date.parse(until) : Date.now());
  const selection = { asset, ...range };
  const [flows, supply] = await Promise.all([
    allPages((cursor) => get("economy/flows", { ...selection, cursor, limit: pageRows })),
    get("economy/supply", selection),
  ]);
  const sources = flows.filter(({ direction }) => direction === "source"), sinks = flows.filter(({ direction }) => direction === "sink");
  const net = total(sources) - total(sinks);
  return [
    stats([
      ["Supply now", amount(supply.current)],
      ["Minted", amount(total(sources))],
      ["Burned", amount(total(sinks))],
      ["Net change", `${net > 0 ? "+" : ""}${amount(net)}`],
    ]),
    h("div", { class: "pair" },
      card("Sources", flowChart(axis, sources), exportButton("economy/flows", selection)),
      card("Sinks", flowChart(axis, sinks)),
      card("Supply", supplyChart(axis, supply, !until), exportButton("economy/supply", selection)),
      priceCards(axis, range, assets, asset),
      card("Largest flows", largestFlows(flows)),
      card("Top holders", topHolders(asset), exportButton("economy/holders", { asset, limit: 100 })),
      trafficCards(axis, range)),
  ];
}

/** @param {Record<string, string>} params */
export async function economyPage({ asset, period: name = "1h", until }) {
  const assets = await allPages((cursor) => get("economy/assets", { cursor, limit: pageRows }));
  // A currency that things are sold for is the likeliest to be of interest.
  const chosen = asset ?? assets.flatMap(({ soldFor = [] }) => soldFor)[0] ?? assets[0]?.asset;
  if (chosen === undefined) return [heading("Economy", "Sources and sinks"), h("div", { class: "card" }, empty("Nothing has been minted yet", "Charts appear after the first grant."))];
  return [
    heading("Economy", assetName(chosen), filters([
      { name: "asset", label: "Asset", options: assets.map((known) => [known.asset, assetName(known.asset)]), fallback: chosen },
      { name: "period", label: "Period", options: [...periods].map(([value, { label }]) => [value, label]), fallback: name },
      { name: "until", label: "Ending (now if empty)", type: "datetime-local" },
    ])),
    (until ? later : live)(() => report(chosen, assets, name, until)),
  ];
}
