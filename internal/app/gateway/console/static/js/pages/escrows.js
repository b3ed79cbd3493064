// Mail, trades and orders: their rows in lists, and their own pages.
import { get } from "../api.js";
import { capped } from "../ui/cut.js";
import { h } from "../ui/dom.js";
import { amount, brief, when } from "../ui/format.js";
import { accountLink, affixText, assetName, gearName, goodsList, instanceLink, playerLink } from "../ui/names.js";
import { badge, card, facts, heading } from "../ui/parts.js";

/** @import { Content } from "../ui/dom.js" */
/** @import { Column } from "../ui/parts.js" */

/** @param {Api.Escrow} escrow */
const sender = ({ from }) => (from ? playerLink(from) : h("span", { class: "muted" }, "the game"));

/** @param {Api.Escrow} escrow */
const recipient = ({ to }) => to && playerLink(to);

/** @param {Api.Escrow} escrow */
const deadline = ({ expiresAt }) => h("span", { class: "muted" }, expiresAt ? when(expiresAt) : "never");

/** @param {Api.Order} order */
function lots({ lots: all, goods }) {
  return capped([
    ...(goods.currencies ? [goodsList({ currencies: goods.currencies })] : []),
    ...all.map((lot) => h("div", {},
      lot.instanceId ? instanceLink(lot.instanceId, gearName(lot)) : `${amount(lot.quantity)} × ${gearName(lot)}`,
      h("span", { class: "muted small" }, ` ${affixText(lot.affixes)}`))),
  ]);
}

/** @param {Api.Order} order */
function sale({ auction, price, bidder, minBid }) {
  if (!auction) return badge("fixed price");
  return [
    badge("auction", "warn"), bidder ? [" bid by ", playerLink(bidder)] : " no bid",
    bidder && h("div", { class: "muted small" }, `opened at ${amount(price)}`, minBid !== undefined && ` · next bid from ${amount(minBid)}`),
  ];
}

/** @type {Column<Api.Mail>[]} */
export const mailColumns = [
  ["Mail", ({ id }) => accountLink(`mail:${id}`)],
  ["From", sender],
  ["To", recipient],
  ["Cause", ({ cause, about, messageKey }) => [badge(cause), " ", about && accountLink(about), messageKey && h("code", {}, messageKey)]],
  ["Holds", ({ goods }) => goodsList(goods)],
  ["Sent", ({ createdAt }) => when(createdAt)],
  ["Expires", deadline],
];

/** @type {Column<Api.Trade>[]} */
export const tradeColumns = [
  ["Trade", ({ id }) => accountLink(`trade:${id}`)],
  ["From", sender],
  ["To", recipient],
  ["Gives", ({ goods }) => goodsList(goods)],
  ["Wants", ({ want }) => goodsList(want)],
  ["Expires", deadline],
];

/** @type {Column<Api.Order>[]} */
export const orderColumns = [
  ["Order", ({ id }) => accountLink(`order:${id}`)],
  ["Goods", lots],
  ["Price", ({ currentPrice, currency }) => `${amount(currentPrice)} ${assetName(`currency:${currency}`)}`, "number"],
  ["Each", ({ unitPrice }) => (unitPrice ? amount(unitPrice) : h("span", { class: "muted" }, "bundle")), "number"],
  ["Sale", sale],
  ["Seller", sender],
  ["Expires", deadline],
];

/**
 * @template {Api.Escrow} E
 * @param {string} kind
 * @param {E} escrow
 * @param {Column<E>[]} columns those of its list, the first of which links to this page
 * @param {[string, Content][]} more
 */
function escrowPage(kind, escrow, columns, more = []) {
  const overdue = escrow.status === "open" && escrow.expiresAt !== undefined && new Date(escrow.expiresAt) <= new Date();
  const status = overdue ? badge("past its deadline", "warn") : badge(escrow.status, escrow.status === "open" ? "good" : "");
  return [
    heading(kind, `${kind} ${brief(escrow.id)}`),
    h("div", { class: "pair" }, card("Details", facts([
      ["Status", status],
      ...columns.slice(1).map(([title, cell]) => /** @type {[string, Content]} */ ([title, cell(escrow)])),
      ...more,
      ["Id", h("code", {}, escrow.id)],
    ]))),
  ];
}

/** @param {Record<string, string>} params */
export async function mailPage({ id }) {
  return escrowPage("Mail", await get("mail/{mailId}", { mailId: id }), mailColumns);
}

/** @param {Record<string, string>} params */
export async function tradePage({ id }) {
  return escrowPage("Trade", await get("trades/{tradeId}", { tradeId: id }), tradeColumns);
}

/** @param {Record<string, string>} params */
export async function orderPage({ id }) {
  const order = await get("orders/{orderId}", { orderId: id });
  return escrowPage("Order", order, orderColumns, [["Buyer", recipient(order)], ["Listed", when(order.createdAt)]]);
}
