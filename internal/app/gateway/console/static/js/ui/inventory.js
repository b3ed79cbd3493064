// Draws a bag as a grid, and pieces of equipment.
import { link } from "../route.js";
import { h } from "./dom.js";
import { amount, counted, roughly, when } from "./format.js";
import { affixText, catalog, gearName, instanceLink, itemName } from "./names.js";
import { badge } from "./parts.js";

export const pageSlots = 100;
const rowSlots = 10;

/**
 * The catalog has no pictures, so a template gets a colour from its id and initials from its name.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {string} templateId
 */
function tinted(element, templateId) {
  const hash = [...templateId].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 0);
  element.style.setProperty("--hue", String((hash * 137) % 360));
  return element;
}

/** @param {string} templateId */
function emblem(templateId) {
  const initials = itemName(templateId).split(/\s+/).slice(0, 2).map((word) => [...word][0]).join("").toUpperCase();
  return tinted(h("span", { class: "emblem", "aria-hidden": "true" }, initials), templateId);
}

/** @param {Api.Instance} instance */
export function durabilityText({ templateId, durability }) {
  const full = catalog.items.find(({ id }) => id === templateId)?.durability;
  return amount(durability) + (full ? ` / ${amount(full)}` : "");
}

/** @param {Api.Instance} instance */
function traits(instance) {
  return [`durability ${durabilityText(instance)}`, affixText(instance.affixes)].filter(Boolean).join(" · ");
}

/** @param {Api.Instance} instance */
export function marks({ locked, bound, expiresAt }) {
  const rental = expiresAt && (Date.parse(expiresAt) > Date.now() ? badge("rental", "warn") : badge("rental ended", "bad"));
  return [locked && badge("locked", "warn"), bound && badge("bound"), rental];
}

/**
 * @param {Api.Instance | undefined} instance
 * @param {string} [slot] where it is worn
 */
export function gearRow(instance, slot) {
  return h("div", { class: "gear" },
    instance ? emblem(instance.templateId) : h("span", { class: "emblem empty" }),
    h("div", {},
      slot && h("p", { class: "kind" }, slot),
      instance
        ? [h("p", { class: "row" }, instanceLink(instance.instanceId, gearName(instance)), marks(instance)), h("p", { class: "muted small" }, traits(instance)),
          instance.expiresAt && h("p", { class: "muted small" }, "until ", when(instance.expiresAt))]
        : h("p", { class: "muted" }, "Nothing worn")));
}

/**
 * @param {Api.Slot} slot
 * @param {Api.Instance | undefined} instance
 */
function filledSlot({ slot, templateId, quantity }, instance) {
  const name = itemName(templateId);
  const count = instance ? instance.upgradeLevel > 0 && `+${instance.upgradeLevel}` : roughly(quantity);
  const title = `Slot ${slot}: ${instance ? `${gearName(instance)}, ${traits(instance)}` : `${amount(quantity)} × ${name}`}`;
  return tinted(
    h(instance ? "a" : "div", { class: "slot filled", title, href: instance && link("instance", { id: instance.instanceId }) },
      emblem(templateId), h("span", { class: "name" }, name), h("span", { class: "count" }, count),
      instance?.expiresAt && h("span", { class: "rented" }, "rental")),
    templateId);
}

/**
 * Stops a little after the last filled row. Slots past a bag's lowered size still show.
 * @param {Api.Bag} bag
 */
export function bagGrid({ page, bagSlots, slots, instances }) {
  const first = page * pageSlots;
  const used = (slots.at(-1)?.slot ?? first - 1) + 1 - first;
  const rows = Math.max(3, Math.ceil(used / rowSlots) + 1);
  const length = Math.max(used, Math.min(rows * rowSlots, pageSlots, bagSlots - first));
  const undrawn = Math.min(pageSlots, bagSlots - first) - length;
  return h("div", { class: "bag" }, Array.from({ length }, (_, i) => {
    const slot = slots.find((filled) => filled.slot === first + i);
    if (!slot) return h("div", { class: "slot empty" }, String(first + i));
    return filledSlot(slot, instances.find(({ instanceId }) => instanceId === slot.instanceId));
  }), undrawn > 0 && h("p", { class: "muted small" }, `and ${counted(undrawn, "more empty slot")}`));
}
