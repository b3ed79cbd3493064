// The catalog's versions, and what differs between them.
import { get } from "../api.js";
import { link } from "../route.js";
import { actionButton, field, textOf } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { amount, counted, when } from "../ui/format.js";
import { catalog } from "../ui/names.js";
import { badge, card, empty, filters, later, pagedTable, table } from "../ui/parts.js";
import { fileInput, fileOf } from "../ui/upload.js";

/** @import { Column } from "../ui/parts.js" */

const [fewVersions, mostVersions, changesAPage] = [20, 1000, 200];

function publishButton() {
  return actionButton({
    name: "publish", roles: ["economy"], label: "Publish", title: "Publish a catalog",
    fields: () => [
      field("File", fileInput(".yaml,.yml,.json")),
      field("Starts", h("input", { name: "at", type: "datetime-local" }), "In your time zone. Leave it empty to publish now."),
    ],
    async input(form) {
      const at = textOf(form, "at");
      return { file: await fileOf(form), at: at && new Date(at).toISOString() };
    },
  });
}

/** @param {Api.Version} row */
function rowActions({ version, status }) {
  const input = () => ({ version });
  return (version > 1 || status !== "in force") && h("div", { class: "row" },
    version > 1 && h("a", { href: link("game", { tab: "catalog", to: version }), "aria-label": `Changes in version ${version}` }, "Changes"),
    status === "replaced" && actionButton({ name: "rollback", roles: ["economy"], label: "Roll back", title: `Roll back to version ${version}`, input }),
    status === "scheduled" && actionButton({ name: "unschedule", roles: ["economy"], label: "Unschedule", title: `Cancel version ${version}`, input }));
}

/** @type {Column<Api.Version>[]} */
const versionColumns = [
  ["Version", ({ version, hash }) => [h("b", {}, `${version} `), h("code", { class: "muted" }, hash)]],
  ["Status", ({ status, at }) => [
    badge(status, status === "in force" ? "good" : at ? "warn" : ""),
    at && h("div", { class: "small" }, "for ", when(at), Date.parse(at) < Date.now() && ", and overdue")]],
  ["Published", ({ publishedAt }) => when(publishedAt)],
  ["By", ({ actor }) => actor],
  ["Reason", ({ reason }) => reason],
  ["Actions", rowActions],
];

/** @param {string} [text] */
const orNone = (text) => text ?? h("span", { class: "muted" }, "none");

/** @type {Column<Api.Change>[]} */
const changeColumns = [
  ["What", ({ path, price }) => [h("code", {}, path), price && [" ", badge("price", "warn")]]],
  ["Before", ({ before }) => orNone(before)],
  ["After", ({ after }) => orNone(after)],
];

/** @param {Record<string, string>} params */
function differences(params) {
  const body = later(async () => {
    const { from, to, changes } = await get("catalog/diff", { from: params.from, to: params.to });
    changes.sort((a, b) => Number(b.price ?? 0) - Number(a.price ?? 0));
    const part = async (cursor = "0") => {
      const end = Number(cursor) + changesAPage;
      return { items: changes.slice(Number(cursor), end), next: end < changes.length ? String(end) : undefined };
    };
    return [
      h("p", { class: "padded" }, `From version ${from} to version ${to}: ${counted(changes.length, "change")}.`),
      changes.length > 0 && pagedTable(part, changeColumns, empty("No changes")),
    ];
  });
  return card("Changes", body, filters([
    { name: "from", label: "From version", type: "number", min: 1, whole: true },
    { name: "to", label: "To version", type: "number", min: 1, whole: true },
  ]));
}

/** @param {Record<string, string>} params */
export async function catalogTab(params) {
  const { items, fileKeepers } = await get("catalog/versions", { limit: params.all ? mostVersions : fewVersions });
  const older = (items[0]?.version ?? 0) - items.length;
  return [
    fileKeepers.partitions > 0 && h("p", { class: "callout warn" },
      `${fileKeepers.partitions} of ${fileKeepers.of} partitions ignore these versions, since their processor was started with --catalog and keeps to its file.`),
    params.to && differences(params),
    card("Versions", [
      items.length ? table(items, versionColumns) : empty("No catalog has been published", catalog.hash && `The one in use is ${catalog.hash}. A first publication keeps it as version 1.`),
      older > 0 && h("p", { class: "more muted" }, `Older ones, not shown: ${amount(older)}.`, !params.all && h("a", { href: link("game", { ...params, all: 1 }) }, "Show more")),
    ], publishButton()),
  ];
}
