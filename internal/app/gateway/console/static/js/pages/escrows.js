// Mail, trades and orders: their rows in lists, and their own pages.
import { get } from "../api.js";
import { capped } from "../ui/cut.js";
import { h } from "../ui/dom.js";
import { labels, movement, sentBy } from "../ui/effects.js";
import { amount, brief, when } from "../ui/format.js";
import { copyable } from "../ui/ids.js";
import { accountLink, affixText, assetName, gearName, goodsList, instanceLink, playerLink } from "../ui/names.js";
import { badge, card, emptyView, facts, heading, later } from "../ui/parts.js";
import { escrowActions } from "./escrow-actions.js";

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
  ["Trade", (trade) => [accountLink(`trade:${trade.id}`), " ", trade.void && badge("void", "bad")]],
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

/** @param {Api.Escrow & {void?: boolean}} escrow */
function status(escrow) {
  if (escrow.status !== "open") return badge(escrow.status);
  if (escrow.expiresAt !== undefined && new Date(escrow.expiresAt) <= new Date()) return badge("past its deadline", "warn");
  return escrow.void ? [badge("void", "bad"), " An instance that it wants has changed, so it can only be cancelled or expire."] : badge("open", "good");
}

/**
 * @param {string} account the escrow's
 * @param {Api.EscrowHistory} history
 */
function timeline(account, { items, truncated }) {
  if (!items.length) return emptyView("Nothing has moved");
  return [
    h("ol", { class: "timeline" }, items.map((event) => h("li", {},
      h("div", { class: "row" }, h("span", {}, h("b", {}, event.command), " ", sentBy(event)), h("span", { class: "muted small" }, when(event.time))),
      capped(event.postings.map((posting) => movement(posting, account))),
      labels(event)))),
    truncated && h("p", { class: "more muted" }, `Only the first ${items.length} events. The players' histories have the rest.`),
  ];
}

/**
 * @template {Api.Escrow} E
 * @param {string} kind
 * @param {E} escrow
 * @param {Column<E>[]} columns those of its list, the first of which links to this page
 * @param {Promise<Api.EscrowHistory>} history
 * @param {Record<string, [string, Content] | false>} instead what replaces a column, by its title, or follows the columns
 */
function escrowPage(kind, escrow, columns, history, instead = {}) {
  const rows = {
    ...Object.fromEntries(columns.slice(1).map(([title, cell]) => [title, /** @type {[string, Content]} */ ([title, cell(escrow)])])),
    ...(escrow.status !== "open" && { Expires: /** @type {false} */ (false) }),
    ...instead,
  };
  return [
    heading(kind, `${kind} ${brief(escrow.id)}`, escrowActions(kind.toLowerCase(), escrow)),
    h("div", { class: "pair top" },
      card("Details", facts([["Status", status(escrow)], ...Object.values(rows).filter((row) => row !== false), ["Closed", escrow.closedAt && when(escrow.closedAt)], ["Id", copyable(escrow.id)]])),
      card("What happened", later(async () => timeline(`${kind.toLowerCase()}:${escrow.id}`, await history)))),
  ];
}

/**
 * A closed mail keeps no goods, so its events say what it carried.
 * @param {Api.Mail} mail
 * @param {Promise<Api.EscrowHistory>} history
 * @returns {Record<string, [string, Content]>}
 */
function closedMail(mail, history) {
  const account = `mail:${mail.id}`;
  const unknown = h("span", { class: "muted" }, "not known yet");
  return {
    Holds: ["Carried", later(async () => {
      const sent = (await history.catch(() => ({ items: [] }))).items.flatMap(({ postings }) => postings).filter(({ to }) => to === account);
      return sent.length ? capped(sent.map(({ asset, amount: count, instanceId }) =>
        h("div", {}, instanceId ? instanceLink(instanceId, assetName(asset)) : `${amount(count)} ${assetName(asset)}`))) : unknown;
    })],
  };
}

/** @param {Record<string, string>} params */
export async function mailPage({ id }) {
  const mail = await get("mail/{mailId}", { mailId: id });
  const history = get("mail/{mailId}/history", { mailId: id });
  return escrowPage("Mail", mail, mailColumns, history, mail.status === "open" ? {} : closedMail(mail, history));
}

/** @param {Record<string, string>} params */
export async function tradePage({ id }) {
  const trade = await get("trades/{tradeId}", { tradeId: id });
  return escrowPage("Trade", trade, tradeColumns, get("trades/{tradeId}/history", { tradeId: id }), { Offered: ["Offered", when(trade.createdAt)] });
}

/** @param {Record<string, string>} params */
export async function orderPage({ id }) {
  const order = await get("orders/{orderId}", { orderId: id });
  const paid = `${amount(order.currentPrice)} ${assetName(`currency:${order.currency}`)}`;
  return escrowPage("Order", order, orderColumns, get("orders/{orderId}/history", { orderId: id }), {
    ...(order.status === "sold" && { Price: ["Price paid", paid] }),
    Buyer: ["Buyer", recipient(order)],
    Listed: ["Listed", when(order.createdAt)],
  });
}
