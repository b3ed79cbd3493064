import { get } from "../api.js";
import { link } from "../route.js";
import { h } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { bagGrid, gearRow, pageSlots } from "../ui/inventory.js";
import { assetName, catalog } from "../ui/names.js";
import { badge, card, empty, facts, heading, later, pagedTable, stats } from "../ui/parts.js";
import { mailColumns, orderColumns, tradeColumns } from "./escrows.js";
import { historyTab, recentActivity } from "./history.js";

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
    const { items } = await get("players/{playerId}/guilds", { playerId });
    return facts([
      ["Account", accountId],
      ["Bag size", amount(bagSlots)],
      ["Last change", updatedAt && when(updatedAt)],
      ["Guilds", items.length ? items.map(({ guildId, role }) => h("div", {}, h("a", { href: link("guild", { id: guildId }) }, guildId), " ", badge(role))) : "none"],
    ]);
  });
}

/** @param {Api.Bag} bag */
function inventoryTab(bag) {
  return h("div", { class: "aside" },
    h("div", { class: "stack" }, bagCard(bag), card("Recent activity", recentActivity(bag.playerId))),
    h("div", { class: "stack" }, card("Equipment", equipment(bag)), card("Profile", profile(bag))));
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
];

/** @param {Record<string, string>} params */
export async function playerPage(params) {
  const { id = "", page, tab = "" } = params;
  const bag = await get("players/{playerId}/bag", { playerId: id, page });
  // The catalog's first currencies show even at zero, so that a wallet is never just missing.
  const wallet = new Map([...catalog.currencies.slice(0, 4).map((currency) => /** @type {const} */ ([currency.id, 0])), ...Object.entries(bag.currencies)]);
  return [
    heading("Player", id, h("a", { class: "button", href: link("transfers", { id }) }, "Follow transfers")),
    bag.version === 0 && h("div", { class: "card" }, empty("No command has applied to this player", "Check the id, which is case-sensitive. Mail, trades and rejected commands may still be here.")),
    stats([
      ...[...wallet].map(([currency, balance]) => /** @type {[string, string]} */ ([assetName(`currency:${currency}`), amount(balance)])),
      ["Level", amount(bag.level)],
      ["Version", amount(bag.version)],
    ]),
    h("nav", { class: "tabs" }, tabs.map(({ name, label }) => h("a", { href: link("player", { id, tab: name }), "aria-current": name === tab && "page" }, label))),
    tabs.find(({ name }) => name === tab)?.draw(bag, params),
  ];
}
