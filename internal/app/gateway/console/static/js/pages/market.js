import { get } from "../api.js";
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
export function marketPage({ templateId, currency, minPrice, maxPrice, stat, minValue }) {
  const search = { templateId, currency, minPrice, maxPrice, stat, minValue };
  return [
    heading("Market", "Open orders"),
    filters([
      { name: "templateId", label: "Item", options: anyOf(catalog.items) },
      { name: "currency", label: "Currency", options: anyOf(catalog.currencies) },
      { name: "minPrice", label: "Price from", type: "number" },
      { name: "maxPrice", label: "Price up to", type: "number" },
      { name: "stat", label: "Affix", placeholder: "attack" },
      { name: "minValue", label: "Affix at least", type: "number" },
    ]),
    card("Cheapest first", pagedTable((cursor) => get("orders", { ...search, cursor }), orderColumns, empty("No open order matches", "Sold, cancelled and expired orders are in their players' histories."))),
  ];
}
