// The jobs of one action.
import { get } from "../api.js";
import { hasRole } from "../session.js";
import { h, nodes } from "../ui/dom.js";
import { stateBadge, watch } from "../ui/effect.js";
import { empty, later, table } from "../ui/parts.js";
import { jobColumns } from "./staff.js";

/**
 * Those that are open come first. A row follows its job while that runs.
 * @param {keyof Api.Actions} name
 */
export function jobsOf(name) {
  if (!hasRole("viewer")) return empty("Only staff who have signed in see these");
  /** @param {Api.Job} job */
  const state = (job) => {
    const cell = h("div");
    void watch(job, cell, (now) => cell.replaceChildren(...nodes(
      stateBadge(now),
      now.state === "running" && h("div", {}, h("progress", { max: now.steps, value: now.steps && (now.stepsDone ?? 0), "aria-label": "Progress" })),
      h("div", { class: "small" }, now.problem ?? now.outcome?.summary))));
    return cell;
  };
  return later(async () => {
    // In this order, a job that ends meanwhile is in both lists rather than neither.
    const lists = [await get("jobs"), await get("jobs", { over: true })];
    const items = [...new Map(lists.flatMap((list) => list.items).filter(({ action }) => action === name).map((job) => [job.id, job])).values()];
    const cut = lists.some((list) => list.truncated);
    return [
      items.length ? table(items, [...jobColumns.slice(0, -1), ["State", state]]) : !cut && empty("None from the console in 30 days"),
      cut && h("p", { class: "muted padded" }, "Only staff's latest jobs were searched, so there may be older ones."),
    ];
  });
}
