import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { catalog } from "../ui/names.js";
import { card, empty, filters, heading, pagedTable } from "../ui/parts.js";
import { orderColumns } from "./escrows.js";

/**
 * @param {{id: string, name: string}[]} definitions
 * @returns {[string, string][]}
 */
function anyOf(definitions) {
  return [["", "Any"], ...definitions.map(({ id, name }) => /** @type {[string, string]} */ ([id, name]))];
}

/** @param {Record<string, string>} params */
function results({ templateId, currency, per, minPrice, maxPrice, auction, minUpgradeLevel, stat, minValue, maxValue }) {
  if (per && !templateId) return card("Orders", empty("Choose an item", "Prices for each unit compare the orders of one item."));
  if (!stat && (minValue || maxValue)) return card("Orders", empty("Name the affix", "Its bounds need to know which one, such as attack."));
  const prices = per
    ? { sort: "unitPrice", minUnitPrice: minPrice, maxUnitPrice: maxPrice }
    : { sort: "currentPrice", minCurrentPrice: minPrice, maxCurrentPrice: maxPrice };
  const search = { templateId, currency, auction, minUpgradeLevel, stat, minValue, maxValue, ...prices };
  return card(`Cheapest ${per ? "for each unit " : ""}first${currency ? "" : ", by currency"}`,
    pagedTable((cursor) => get("orders", { ...search, cursor }), orderColumns, empty("No open order matches", "Sold, cancelled and expired orders are in their players' histories.")),
    h("span", { class: "muted small" }, "An auction's price is its highest bid.", per && " Bundles of different goods are left out."));
}

/** @param {Record<string, string>} params */
export function marketPage(params) {
  return [
    heading("Market", "Open orders"),
    filters([
      { name: "templateId", label: "Item", options: anyOf(catalog.items) },
      { name: "currency", label: "Currency", options: anyOf(catalog.currencies) },
      { name: "auction", label: "Sale", options: [["", "Any"], ["false", "Fixed price"], ["true", "Auction"]] },
      { name: "per", label: "Price of", options: [["", "The order"], ["unit", "Each unit"]] },
      { name: "minPrice", label: "Price from", type: "number", min: 0, sentAs: ["minCurrentPrice", "minUnitPrice"] },
      { name: "maxPrice", label: "Price up to", type: "number", min: 0, sentAs: ["maxCurrentPrice", "maxUnitPrice"] },
      { name: "minUpgradeLevel", label: "Upgrade from", type: "number", min: 0, whole: true },
      { name: "stat", label: "Affix", placeholder: "attack" },
      { name: "minValue", label: "Affix from", type: "number" },
      { name: "maxValue", label: "Affix up to", type: "number" },
    ]),
    results(params),
  ];
}
