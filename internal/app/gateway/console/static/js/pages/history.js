// A player's history, told from that player's side.
import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { effects, labels, sentBy, stepsText } from "../ui/effects.js";
import { when } from "../ui/format.js";
import { assetOptions } from "../ui/names.js";
import { badge, card, emptyView, exportButton, filters, later, pagedTable, table } from "../ui/parts.js";
import { reverseButton } from "./player-actions.js";

/** @import { Column } from "../ui/parts.js" */

/**
 * @param {string} playerId
 * @returns {Column<Api.Entry>[]}
 */
export function columns(playerId) {
  return [
    ["Time", ({ time }) => h("span", { class: "muted" }, when(time))],
    ["Command", (entry) => [
      h("div", { class: "row" },
        h("b", {}, entry.command || "unreadable"),
        h("span", {}, sentBy(entry, playerId)),
        entry.maybe && badge("may match: its event does not say", "warn"),
        entry.error && badge(entry.error.code, "bad"),
        entry.outcome && badge(entry.outcome, entry.outcome === "upgraded" ? "good" : "warn"),
        [...new Set(entry.notices?.map(({ kind }) => kind))].map((kind) => badge(kind, "warn"))),
      stepsText(entry),
      labels(entry, reverseButton(entry, playerId)),
    ]],
    ["Effect", (entry) => effects(entry, playerId)],
  ];
}

/** @param {string} playerId */
export function recentActivity(playerId) {
  return later(async () => {
    const { items } = await get("players/{playerId}/history", { playerId, limit: 6 });
    return items.length ? table(items, columns(playerId)) : emptyView("Nothing has happened yet");
  });
}

/**
 * @param {Api.Bag} bag
 * @param {Record<string, string>} params
 */
export function historyTab({ playerId }, { asset, type, reason, actor, from, to }) {
  const selection = { playerId, asset, type, reason, actor, from, to, maybe: true };
  const whenEmpty = () => asset || type || reason || actor || from || to
    ? emptyView("Nothing matches", "An entry must match every filter exactly.")
    : emptyView("Nothing has happened yet");
  return [
    filters([
      { name: "asset", label: "Asset", options: [["", "Any"], ...assetOptions()] },
      { name: "type", label: "Command", placeholder: "shop.buy" },
      { name: "reason", label: "Reason", placeholder: "quest:12" },
      { name: "actor", label: "Actor", placeholder: "gm:17" },
      { name: "from", label: "From", type: "datetime-local" },
      { name: "to", label: "To", type: "datetime-local" },
    ]),
    card("History", [
      h("p", { class: "remark" }, "Each request is listed once. A retry of it gets the first answer, and is neither charged nor listed."),
      pagedTable((cursor) => get("players/{playerId}/history", { ...selection, cursor }), columns(playerId), whenEmpty),
    ],
    exportButton("players/{playerId}/history", selection)),
  ];
}
