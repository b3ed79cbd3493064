// The fields in which staff name goods.
import { field, textOf } from "./action.js";
import { h } from "./dom.js";
import { brief, split } from "./format.js";
import { assetOptions } from "./names.js";

function goodsRow() {
  const remove = h("button", { type: "button", "aria-label": "Remove this line" }, "✕");
  const row = h("div", { class: "goods" },
    h("select", { name: "asset", "aria-label": "Goods" }, assetOptions().map(([asset, name]) => h("option", { value: asset }, `${name} (${split(asset)[1]})`.replace(/^(.*) \(\1\)$/, "$1")))),
    h("input", { name: "amount", type: "number", min: 1, max: Number.MAX_SAFE_INTEGER, "aria-label": "Amount", placeholder: "Amount" }),
    remove);
  remove.addEventListener("click", () => {
    row.dispatchEvent(new Event("input", { bubbles: true }));
    row.nextElementSibling?.querySelector("select")?.focus();
    row.remove();
  });
  return row;
}

/** Lines of an asset and an amount. A line with no amount is left out. */
export function goodsFields() {
  const add = h("button", { type: "button" }, "Add a line");
  const footer = h("div", {}, add);
  add.addEventListener("click", () => {
    const row = goodsRow();
    footer.before(row);
    row.querySelector("select")?.focus();
  });
  return h("div", { class: "lines", role: "group", "aria-label": "Goods" }, goodsRow(), footer);
}

/**
 * Boxes to tick, for single pieces of equipment.
 * @param {[instanceId: string, label: string][]} instances
 */
export function instanceFields(instances) {
  return instances.length > 0 && h("div", { class: "lines choices", role: "group", "aria-label": "Equipment" },
    instances.map(([id, label]) => h("label", {}, h("input", { type: "checkbox", name: "instance", value: id }), ` ${label} `, h("code", { class: "muted" }, brief(id)))));
}

/**
 * Reads goodsFields, and instanceFields.
 * @param {FormData} form
 * @returns {Api.Goods}
 */
export function goodsOf(form) {
  const amounts = form.getAll("amount").map(Number);
  /** @type {Map<string, number>} */
  const totals = new Map();
  form.getAll("asset").map(String).forEach((asset, i) => amounts[i] && totals.set(asset, (totals.get(asset) ?? 0) + amounts[i]));
  const instances = form.getAll("instance").map(String);
  if (!totals.size && !instances.length) throw new Error("Name some goods, with an amount.");
  const ofKind = (/** @type {string} */ kind) => [...totals].filter(([asset]) => split(asset)[0] === kind).map(([asset, total]) => /** @type {const} */ ([split(asset)[1], total]));
  return {
    currencies: Object.fromEntries(ofKind("currency")),
    items: ofKind("item").map(([templateId, quantity]) => ({ templateId, quantity })),
    instances,
  };
}

export function mailFields() {
  return [
    goodsFields(),
    field("Message key", h("input", { name: "messageKey", autocomplete: "off" }), "Optional. The game turns it into text."),
    field("Days to claim it", h("input", { name: "days", type: "number", min: 1 }), "Leave it empty for no limit."),
  ];
}

/** @param {FormData} form */
export function mailOf(form) {
  const secondsADay = 86_400;
  return { goods: goodsOf(form), messageKey: textOf(form, "messageKey"), expiresInSeconds: Number(form.get("days")) * secondsADay };
}
