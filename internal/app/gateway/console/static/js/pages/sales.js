// What each offer sold.
import { get } from "../api.js";
import { current, link } from "../route.js";
import { coverage, periodFields, seriesBy, wholePeriod } from "../ui/buckets.js";
import { barChart, sum } from "../ui/chart.js";
import { allPages } from "../ui/cut.js";
import { h } from "../ui/dom.js";
import { amount, span } from "../ui/format.js";
import { live } from "../ui/live.js";
import { assetName, catalog } from "../ui/names.js";
import { card, emptyView, exportButton, filters, heading, later, stats, table } from "../ui/parts.js";

/** @import { Period } from "../ui/buckets.js" */
/** @import { Content } from "../ui/dom.js" */

/** @param {Api.Sale[]} sales */
const purchases = (sales) => sum(sales.map((sale) => BigInt(sale.purchases)));

/**
 * Reversals count when they happen, so they stand beside the sales and are not taken off them.
 * @param {(Api.Total | undefined)[]} parts
 */
function refunded(parts) {
  const all = sum(parts.map((part) => BigInt(part ?? 0)));
  return all > 0 && h("small", { class: "muted" }, ` (${amount(all)} refunded)`);
}

/** @param {Api.Sale[]} sales */
const bought = (sales) => [amount(purchases(sales)), refunded(sales.map(({ refunds }) => refunds))];

/** @param {Api.Sale[]} sales */
function takings(sales) {
  return [...Map.groupBy(sales.flatMap(({ spent }) => spent), ({ asset }) => asset)].map(([asset, parts]) => ({
    asset: assetName(asset), paid: amount(sum(parts.map((part) => BigInt(part.amount)))), back: refunded(parts.map((part) => part.refunded)),
  }));
}

/** @param {Api.Sale[]} sales */
function spent(sales) {
  const lines = takings(sales).map(({ asset, paid, back }) => h("div", {}, `${paid} ${asset}`, back));
  return lines.length ? lines : h("span", { class: "muted" }, "nothing");
}

/**
 * @param {Api.Sale[]} sales
 * @param {Period} period
 */
function byOffer(sales, { whole }) {
  const offers = [...Map.groupBy(sales, ({ offerId }) => offerId)].sort(([, a], [, b]) => Number(purchases(b) - purchases(a)));
  return table(offers, [
    ["Offer", ([offerId]) => h("a", { href: link("economy", { ...current().params, offerId }) }, offerId)],
    ["Purchases", ([, own]) => bought(own), "number"],
    // The same player may buy in several buckets, so buyers do not add up.
    [`Most buyers in one ${whole.resolution}`, ([, own]) => amount(Math.max(...own.map(({ buyers }) => buyers))), "number"],
    ["Spent", ([, own]) => spent(own), "number"],
  ]);
}

/**
 * @param {Api.Sale[]} sales
 * @param {Period} period
 */
function overTime(sales, { axis }) {
  return table(sales.toReversed(), [
    ["Time", ({ start }) => span(Date.parse(start), Date.parse(start) + axis.step)],
    ["Purchases", (sale) => bought([sale]), "number"],
    ["Buyers", ({ buyers }) => amount(buyers), "number"],
    ["Spent", (sale) => spent([sale]), "number"],
  ]);
}

/**
 * @param {string | undefined} offerId
 * @param {Period} period
 */
async function report(offerId, period) {
  const selection = { offerId, ...period.whole };
  const sales = await allPages((cursor) => get("economy/sales", { ...selection, cursor, limit: 5000 }));
  if (!sales.length) return [coverage(period), h("div", { class: "card" }, emptyView("Nothing was bought in this period"))];
  return [
    coverage(period),
    stats([["Purchases", bought(sales)], ...takings(sales).map(({ asset, paid, back }) => /** @type {[string, Content]} */ ([`${asset} spent`, [paid, back]]))]),
    h("div", { class: "pair top" },
      card("Purchases", barChart(period.axis, seriesBy(period.axis, sales, (sale) => sale.offerId, (sale) => sale.purchases))),
      card(offerId ? `By the ${period.whole.resolution}` : "Offers", (offerId ? overTime : byOffer)(sales, period), exportButton("economy/sales", selection))),
  ];
}

/**
 * @param {Record<string, string>} params
 * @param {Node} tabs
 */
export function salesTab({ offerId, period = "30d", until }, tabs) {
  const offers = (catalog.offers ?? []).map(({ id }) => /** @type {[string, string]} */ ([id, id]));
  return [
    heading("Economy", offerId ? `Sales of ${offerId}` : "Sales by offer",
      filters([{ name: "offerId", label: "Offer", options: [["", "All"], ...offers] }, ...periodFields(period, false)])),
    tabs,
    (until ? later : live)(async () => report(offerId, wholePeriod(period, until))),
  ];
}
