// What waits for a second person, and what staff did.
import { get } from "../api.js";
import { link } from "../route.js";
import { hasRole } from "../session.js";
import { h } from "../ui/dom.js";
import { stateBadge } from "../ui/effect.js";
import { effects, stepsText } from "../ui/effects.js";
import { when } from "../ui/format.js";
import { copyable } from "../ui/ids.js";
import { playerLink } from "../ui/names.js";
import { badge, card, empty, emptyView, exportButton, filters, heading, later, pagedTable, table } from "../ui/parts.js";

/** @import { Column } from "../ui/parts.js" */

/** @type {Column<Api.Job>[]} */
export const jobColumns = [
  ["Asked", ({ askedAt }) => h("span", { class: "muted" }, when(askedAt))],
  ["Action", ({ id, effect }) => h("a", { href: link("job", { id }) }, effect.summary)],
  ["By", ({ askedBy, approvedBy }) => [askedBy.name, approvedBy && h("div", { class: "muted small" }, `approved by ${approvedBy}`)]],
  ["Reason", ({ reason }) => reason],
  ["State", stateBadge],
];

/**
 * @param {boolean} over
 * @param {string} whenEmpty
 */
function jobs(over, whenEmpty) {
  return later(async () => {
    const { items, truncated } = await get("jobs", { over });
    if (!items.length) return empty(whenEmpty);
    return [table(items, jobColumns), truncated && h("p", { class: "muted padded" }, `Only the latest ${items.length} are shown.`)];
  });
}

/** The player id of commands for the whole game. */
const namespace = "satchel:namespace";

/** @type {Column<Api.Entry>[]} */
const logColumns = [
  ["Time", ({ time }) => h("span", { class: "muted" }, when(time))],
  ["By", ({ actor, command, approvedBy }) => [
    actor ?? (command.startsWith("system.") ? "the system" : "unnamed"), approvedBy && h("div", { class: "muted small" }, `approved by ${approvedBy}`)]],
  ["Command", (entry) => [
    h("div", { class: "row" }, h("b", {}, entry.command), entry.error && badge(entry.error.code, "bad")),
    entry.playerId !== namespace && h("div", {}, "for ", playerLink(entry.playerId)),
    stepsText(entry),
    h("div", { class: "muted small" }, "request ", copyable(entry.requestId, "request id")),
  ]],
  ["Reason", ({ reason }) => reason],
  ["Effect", (entry) => effects(entry, entry.playerId)],
];

/** @param {Record<string, string>} params */
function logTab({ actor, type, reason, from, to }) {
  const selection = { actor, type, reason, from, to };
  const whenEmpty = () => emptyView(Object.values(selection).some(Boolean) ? "Nothing matches" : "Staff have done nothing yet");
  return [
    filters([
      { name: "actor", label: "By", placeholder: "ana@example.com" },
      { name: "type", label: "Command", placeholder: "admin.revoke" },
      { name: "reason", label: "Reason", placeholder: "ticket:4821" },
      { name: "from", label: "From", type: "datetime-local" },
      { name: "to", label: "To", type: "datetime-local" },
    ]),
    card("Log", pagedTable((cursor) => get("staff/log", { ...selection, cursor }), logColumns, whenEmpty), exportButton("staff/log", selection)),
  ];
}

/** @param {Record<string, string>} params */
export function staffPage(params) {
  const isPerson = hasRole("viewer");
  const tab = isPerson && params.tab === "jobs" ? "jobs" : "";
  return [
    heading("Staff", "What staff did"),
    isPerson && [
      card("Waiting or running", jobs(false, "Nothing waits for approval")),
      h("nav", { class: "tabs" }, Object.entries({ "": "Every command", jobs: "The console's jobs" })
        .map(([name, label]) => h("a", { href: link("staff", { tab: name }), "aria-current": name === tab && "page" }, label))),
    ],
    tab ? card("Jobs", jobs(true, "No job has ended in 30 days")) : logTab(params),
  ];
}
