// Shows assets and accounts by name, linked to their pages.
import { ApiError, get } from "../api.js";
import { link } from "../route.js";
import { language } from "../session.js";
import { capped } from "./cut.js";
import { h } from "./dom.js";
import { amount, brief, split } from "./format.js";

/** @type {Api.Catalog} */
export let catalog = { hash: "", bagSlots: 0, equipmentSlots: [], languages: [], currencies: [], items: [] };

/** @type {Map<string, string>} */
let names = new Map();

/** Fetches the names. Until a processor has stored a catalog, ids stand in for them. */
export async function loadNames() {
  try {
    catalog = await get("catalog", { language: language() });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  }
  names = new Map([
    ...catalog.currencies.map(({ id, name }) => /** @type {const} */ ([`currency:${id}`, name])),
    ...catalog.items.map(({ id, name }) => /** @type {const} */ ([`item:${id}`, name])),
  ]);
}

/** @param {string} asset as in "currency:gold" */
export function assetName(asset) {
  return names.get(asset) ?? split(asset)[1];
}

/** @param {string} templateId */
export function itemName(templateId) {
  return assetName(`item:${templateId}`);
}

/** @param {{templateId: string, upgradeLevel?: number}} gear */
export function gearName({ templateId, upgradeLevel }) {
  return itemName(templateId) + (upgradeLevel ? ` +${upgradeLevel}` : "");
}

/** @returns {[string, string][]} every asset and its name, currencies first */
export function assetOptions() {
  return [...names];
}

/** @param {string} id */
export function playerLink(id) {
  return h("a", { href: link("player", { id }) }, id);
}

/**
 * @param {string} id
 * @param {string} label
 */
export function instanceLink(id, label) {
  return h("a", { href: link("instance", { id }), title: id }, label);
}

/** @param {string} account as in "player:p1" or "sink:shop" */
export function accountLink(account) {
  const [kind, id] = split(account);
  if (kind === "player") return playerLink(id);
  if (kind === "guild") return h("a", { href: link(kind, { id }) }, `guild ${id}`);
  if (["mail", "trade", "order"].includes(kind)) return h("a", { href: link(kind, { id }), title: id }, `${kind} ${brief(id)}`);
  return h("code", {}, account);
}

/** @param {Api.Goods} goods */
export function goodsList({ currencies = {}, items = [], instances = [] }) {
  const entries = [
    ...Object.entries(currencies).map(([id, balance]) => `${amount(balance)} ${assetName(`currency:${id}`)}`),
    ...items.map(({ templateId, quantity }) => `${amount(quantity)} × ${itemName(templateId)}`),
    ...instances.map((id) => instanceLink(id, `instance ${brief(id)}`)),
  ];
  return entries.length ? capped(entries.map((entry) => h("div", {}, entry))) : h("span", { class: "muted" }, "nothing");
}

/** @param {Api.Affix[]} affixes */
export function affixText(affixes = []) {
  return affixes.map(({ stat, value }) => `${stat} ${amount(value)}`).join(" · ");
}
