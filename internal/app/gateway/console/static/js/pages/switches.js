// What is switched off.
import { get } from "../api.js";
import { link } from "../route.js";
import { hasRole } from "../session.js";
import { actionButton, choice, field, textOf } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { when } from "../ui/format.js";
import { assetName, assetOptions, catalog } from "../ui/names.js";
import { card, empty, table } from "../ui/parts.js";

/** @import { Column } from "../ui/parts.js" */

/** @type {Record<string, string>} */
const kinds = { offer: "Offer", loot: "Loot table", asset: "Transfers of an asset", command: "Command" };

/** @param {string[]} commands */
function switchFields(commands) {
  /** @type {Record<string, string[][] | undefined>} each kind's ids, with any names */
  const known = {
    offer: catalog.offers?.map(({ id }) => [id]), loot: catalog.loot?.map(({ id }) => [id]),
    asset: assetOptions(), command: commands.map((type) => [type]),
  };
  const [kind, suggestions] = [choice("kind", kinds), h("datalist", { id: "switchable" })];
  const suggest = () => suggestions.replaceChildren(...(known[kind.value] ?? []).map(([value, name]) => h("option", { value }, name)));
  kind.addEventListener("input", suggest);
  suggest();
  return [
    field("What", kind),
    field("Id", [h("input", { name: "id", list: suggestions.id, required: true, pattern: ".*\\S.*", autocomplete: "off" }), suggestions]),
    h("label", { class: "choices" }, h("input", { type: "checkbox", name: "force" }), " Accept an id that the catalog lacks, such as a scheduled offer"),
  ];
}

/** @param {Api.Switch} off */
function rowActions({ kind, id }) {
  const selector = { offer: "offers", loot: "loot" }[kind];
  return h("div", { class: "row" },
    actionButton({ name: "switch", roles: ["economy"], label: "Switch on", title: `Switch on ${id}`, input: () => ({ kind, id, off: false }) }),
    selector && hasRole("economy") && h("a", { href: link("game", { tab: "clawback", [selector]: id }) }, "Claw back"));
}

/** @type {Column<Api.Switch>[]} */
const columns = [
  ["Off", ({ kind, id }) => [h("b", {}, id), h("div", { class: "muted small" }, kind === "asset" ? `Transfers of ${assetName(id)}` : kinds[kind])]],
  ["Since", ({ since }) => when(since)],
  ["By", ({ actor }) => actor],
  ["Reason", ({ reason }) => reason],
];

export async function switchesTab() {
  const { items, commands } = await get("switches");
  const switchOff = actionButton({
    name: "switch", roles: ["economy"], label: "Switch off", title: "Switch something off", danger: true,
    fields: () => switchFields(commands),
    input: (form) => ({ kind: String(form.get("kind")), id: textOf(form, "id") ?? "", off: true, force: form.has("force") }),
  });
  return card("Switched off",
    items.length ? table(items, switchOff ? [...columns, ["Actions", rowActions]] : columns) : empty("Nothing is switched off", "A switch holds on every processor within 2 seconds."),
    switchOff);
}
