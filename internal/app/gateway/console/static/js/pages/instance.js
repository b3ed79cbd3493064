// One piece of equipment: where it is now, and every step that took it there.
import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { labels, sentBy } from "../ui/effects.js";
import { amount, when } from "../ui/format.js";
import { copyable } from "../ui/ids.js";
import { durabilityText, marks } from "../ui/inventory.js";
import { accountLink, gearName } from "../ui/names.js";
import { badge, card, exportButton, facts, heading, pagedList } from "../ui/parts.js";

/** @param {Api.Step} step */
function story({ instanceVersion, from, through = [], instance }) {
  if (!from) return `${instance.location === "equipped" ? "Worn" : "In the bag"} at +${instance.upgradeLevel}, durability ${amount(instance.durability)}${instance.locked ? ", locked" : ""}`;
  const verb = instanceVersion === 1 ? "Minted" : instance.location === "destroyed" ? "Destroyed" : "Passed";
  return [`${verb}: `, [from, ...through].map((account) => [accountLink(account), " → "]), accountLink(instance.owner)];
}

/** @param {Api.Step} step */
function stepItem(step) {
  return h("li", {},
    h("div", { class: "row" },
      h("span", {}, h("b", {}, step.command), " ", sentBy(step), " ",
        step.outcome && badge(step.outcome, step.outcome === "upgraded" ? "good" : "warn")),
      h("span", { class: "muted small" }, when(step.time))),
    h("p", {}, story(step)),
    labels(step));
}

/** @param {string} instanceId */
function provenance(instanceId) {
  return pagedList((cursor) => get("instances/{instanceId}/provenance", { instanceId, cursor, limit: 200 }),
    (steps) => h("ol", { class: "timeline" }, steps.map(stepItem)));
}

/** @param {Record<string, string>} params */
export async function instancePage({ id = "" }) {
  const instance = await get("instances/{instanceId}", { instanceId: id });
  const destroyed = instance.location === "destroyed";
  return [
    heading("Instance", gearName(instance), marks(instance)),
    h("div", { class: "aside" },
      card("Provenance", provenance(id), exportButton("instances/{instanceId}/provenance", { instanceId: id })),
      card("Now", facts([
        [destroyed ? "Destroyed by" : "Held by", accountLink(instance.owner)],
        ["Location", badge(instance.location, destroyed ? "bad" : "good")],
        ["Durability", durabilityText(instance)],
        ...(instance.affixes ?? []).map(({ stat, value }) => /** @type {[string, string]} */ ([stat, amount(value)])),
        ["Rental ends", instance.expiresAt && when(instance.expiresAt)],
        ["Template", h("code", {}, instance.templateId)],
        ["Id", copyable(id)],
      ]))),
  ];
}
