// One piece of equipment: where it is now, and every step that took it there.
import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { durabilityText, marks } from "../ui/inventory.js";
import { accountLink, gearName, playerLink } from "../ui/names.js";
import { badge, card, exportButton, facts, heading, later, loadMore } from "../ui/parts.js";
import { labels } from "./history.js";

/** @param {Api.Step} step */
function story({ instanceVersion, from, instance }) {
  if (!from) return `${instance.location === "equipped" ? "Worn" : "In the bag"} at +${instance.upgradeLevel}, durability ${amount(instance.durability)}${instance.locked ? ", locked" : ""}`;
  const verb = instanceVersion === 1 ? "Minted" : instance.location === "destroyed" ? "Destroyed" : "Passed";
  return [`${verb}: `, accountLink(from), " → ", accountLink(instance.owner)];
}

/** @param {Api.Step} step */
function stepItem(step) {
  return h("li", {},
    h("div", { class: "row" },
      h("span", {}, h("b", { title: `request ${step.requestId}` }, step.command), " by ", playerLink(step.playerId), " ",
        step.outcome && badge(step.outcome, step.outcome === "upgraded" ? "good" : "warn")),
      h("span", { class: "muted small" }, when(step.time))),
    h("p", {}, story(step)),
    h("p", { class: "muted small" }, labels(step)));
}

/** @param {string} instanceId */
function provenance(instanceId) {
  /** @param {string} [cursor] */
  const fetchPage = (cursor) => get("instances/{instanceId}/provenance", { instanceId, cursor, limit: 200 });
  return later(async () => {
    const first = await fetchPage();
    const list = h("ol", { class: "timeline" }, first.items.map(stepItem));
    return [list, loadMore(first.next, fetchPage, (steps) => list.append(...steps.map(stepItem)))];
  });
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
        ["Template", h("code", {}, instance.templateId)],
        ["Id", h("code", {}, id)],
      ]))),
  ];
}
