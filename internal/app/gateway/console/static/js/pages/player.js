import { get } from "../api.js";
import { link } from "../route.js";
import { allPages, capped } from "../ui/cut.js";
import { h } from "../ui/dom.js";
import { amount, clock, when } from "../ui/format.js";
import { bagGrid, gearRow, pageSlots } from "../ui/inventory.js";
import { assetName, catalog } from "../ui/names.js";
import { badge, card, empty, facts, heading, later, pagedTable, stats } from "../ui/parts.js";
import { mailColumns, orderColumns, tradeColumns } from "./escrows.js";
import { historyTab, recentActivity } from "./history.js";
import { playerActions } from "./player-actions.js";
import { progressTab } from "./progress.js";

/** @import { Content } from "../ui/dom.js" */

/** @param {Api.Bag} bag */
function bagCard(bag) {
  const { playerId: id, page, nextPage, slots } = bag;
  const first = page * pageSlots;
  return card("Bag", [slots.length > 0 || bag.bagSlots > first ? bagGrid(bag) : empty("These slots are empty")], [
    h("span", { class: "muted small" }, `${slots.length} filled of slots ${amount(first)} to ${amount(first + pageSlots - 1)}`),
    page > 0 && h("a", { class: "button", href: link("player", { id, page: page - 1 }) }, "Previous"),
    nextPage !== undefined && h("a", { class: "button", href: link("player", { id, page: nextPage }) }, "Next"),
  ]);
}

/** @param {Api.Bag} bag */
function equipment({ playerId, equipment: worn }) {
  return later(async () => {
    const { items } = await get("players/{playerId}/instances", { playerId, location: "equipped", limit: 200 });
    const wornIn = new Map(Object.entries(worn));
    const slots = [...new Set([...catalog.equipmentSlots, ...wornIn.keys()])];
    if (!slots.length) return empty("The catalog has no equipment slots");
    return slots.map((slot) => gearRow(items.find(({ instanceId }) => instanceId === wornIn.get(slot)), slot));
  });
}

/** @param {Api.Bag} bag */
function profile({ playerId, accountId, updatedAt, bagSlots }) {
  return later(async () => {
    const items = await allPages((cursor) => get("players/{playerId}/guilds", { playerId, cursor, limit: 200 }));
    return facts([
      ["Account", accountId],
      ["Bag size", amount(bagSlots)],
      ["Last change", updatedAt && when(updatedAt)],
      ["Guilds", items.length ? capped(items.map(({ guildId, role }) => h("div", {}, h("a", { href: link("guild", { id: guildId }) }, guildId), " ", badge(role)))) : "none"],
    ]);
  });
}

/** @param {Api.Bag} bag */
function rentals({ instances, page, nextPage }) {
  const rented = instances.filter(({ expiresAt }) => expiresAt).sort((a, b) => Date.parse(a.expiresAt ?? "") - Date.parse(b.expiresAt ?? ""));
  return rented.length > 0 && card(page || nextPage ? "Rentals on this page of the bag" : "Rentals in the bag", capped(rented.map((instance) => gearRow(instance))));
}

/**
 * The catalog's first currencies, and those that refill, show even at zero.
 * @param {Api.Bag} bag
 * @returns {[string, Content][]}
 */
function wallet({ currencies, regen = {} }) {
  const balances = new Map(Object.entries(currencies)), refills = new Map(Object.entries(regen));
  return [...new Set([...catalog.currencies.slice(0, 4).map(({ id }) => id), ...refills.keys(), ...balances.keys()])].map((id) => {
    const refill = refills.get(id);
    return [assetName(`currency:${id}`), [
      amount(balances.get(id) ?? 0),
      refill && h("small", {}, `refills to ${amount(refill.upTo)}`, refill.nextAt && h("span", { title: refill.nextAt }, `, next at ${clock(refill.nextAt)}`)),
    ]];
  });
}

/** @param {Api.Bag} bag */
function restrictionNotice({ restriction }) {
  if (!restriction) return undefined;
  const { scope, until, closed, closing } = restriction;
  if (closed) return h("p", { class: "callout bad" }, h("b", {}, "This account is closed. "), closing && "Its goods and escrows are still being cleared.");
  return h("p", { class: "callout bad" },
    h("b", {}, "Restricted ", until ? ["until ", when(until)] : "until it is lifted", ". "),
    scope === "all" ? "The player's own commands are rejected." : "Nothing can pass to or from another player.");
}

/** @param {Api.Bag} bag */
function debtNotice({ debts = {} }) {
  const owed = Object.entries(debts).map(([asset, count]) => `${amount(count)} ${assetName(asset)}`);
  return owed.length > 0 && h("p", { class: "callout warn" }, h("b", {}, `Owes ${owed.join(", ")}. `), "Later income of the same asset pays it off.");
}

/** @param {Api.Bag} bag */
function inventoryTab(bag) {
  return h("div", { class: "aside" },
    h("div", { class: "stack" }, bagCard(bag), card("Recent activity", recentActivity(bag.playerId))),
    h("div", { class: "stack" }, card("Equipment", equipment(bag)), rentals(bag), card("Profile", profile(bag))));
}

/** @param {Api.Bag} bag */
function mailTab({ playerId }) {
  return Object.entries({ recipient: "Inbox", sender: "Sent and unclaimed" }).map(([role, title]) => card(title,
    pagedTable((cursor) => get("players/{playerId}/mail", { playerId, role, cursor }), mailColumns, empty("No mail waits", "Claimed and expired mail is in the history."))));
}

/** @param {Api.Bag} bag */
function tradingTab({ playerId }) {
  return [
    ...Object.entries({ seller: "For sale", bidder: "Leading bids" }).map(([role, title]) => card(title,
      pagedTable((cursor) => get("players/{playerId}/orders", { playerId, role, cursor }), orderColumns, empty("No open order")))),
    ...Object.entries({ sender: "Trades offered", recipient: "Trades received" }).map(([role, title]) => card(title,
      pagedTable((cursor) => get("players/{playerId}/trades", { playerId, role, cursor }), tradeColumns, empty("No open trade")))),
  ];
}

const tabs = [
  { name: "", label: "Inventory", draw: inventoryTab },
  { name: "history", label: "History", draw: historyTab },
  { name: "mail", label: "Mail", draw: mailTab },
  { name: "trading", label: "Trading", draw: tradingTab },
  { name: "progress", label: "Offers and pity", draw: progressTab },
];

/** @param {Record<string, string>} params */
export async function playerPage(params) {
  const { id = "", page, tab = "" } = params;
  const bag = await get("players/{playerId}/bag", { playerId: id, page });
  return [
    heading("Player", id, [playerActions(id), h("a", { class: "button", href: link("transfers", { id }) }, "Follow transfers")]),
    bag.version === 0 && h("div", { class: "card" }, empty("No command has applied to this player", "Check the id, which is case-sensitive. Mail, trades and rejected commands may still be here.")),
    restrictionNotice(bag),
    debtNotice(bag),
    stats([
      ...wallet(bag),
      ["Level", amount(bag.level)],
      ["Version", amount(bag.version)],
    ]),
    h("nav", { class: "tabs" }, tabs.map(({ name, label }) => h("a", { href: link("player", { id, tab: name }), "aria-current": name === tab && "page" }, label))),
    tabs.find(({ name }) => name === tab)?.draw(bag, params) ?? empty("There is no such tab"),
  ];
}
