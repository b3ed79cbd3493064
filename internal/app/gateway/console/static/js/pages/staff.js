// What waits for a second person, and what staff did.
import { get } from "../api.js";
import { link } from "../route.js";
import { hasRole } from "../session.js";
import { h } from "../ui/dom.js";
import { stateBadge } from "../ui/effect.js";
import { when } from "../ui/format.js";
import { card, empty, heading, later, table } from "../ui/parts.js";

/** @import { Column } from "../ui/parts.js" */

/** @type {Column<Api.Job>[]} */
const jobColumns = [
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

export function staffPage() {
  return [
    heading("Staff", "What staff did"),
    hasRole("viewer") && [card("Waiting or running", jobs(false, "Nothing waits for approval")), card("Jobs", jobs(true, "No job has ended in 30 days"))],
  ];
}
