// One job: who asked for what, and the steps that are left to take.
import { get, post } from "../api.js";
import { refresh } from "../route.js";
import { hasRole, session } from "../session.js";
import { h, nodes } from "../ui/dom.js";
import { caution, effectView, jobView, watch } from "../ui/effect.js";
import { when } from "../ui/format.js";
import { copyable } from "../ui/ids.js";
import { card, facts, heading, later } from "../ui/parts.js";

/** @import { Content } from "../ui/dom.js" */

/**
 * @param {string} label
 * @param {() => Promise<unknown>} step
 * @param {string} [style]
 */
function stepButton(label, step, style) {
  const button = h("button", { type: "button", class: style }, label);
  const complaint = h("span", { class: "loss", role: "alert", hidden: true });
  button.addEventListener("click", () => {
    button.disabled = true;
    step().then(refresh, (/** @type {Error} */ error) => {
      [complaint.textContent, complaint.hidden, button.disabled] = [error.message, false, false];
    });
  });
  return [button, complaint];
}

/**
 * The second person sees what it would do now, and approves exactly that.
 * @param {Api.Job} job
 */
function review({ id: jobId, effect: asked }) {
  return later(async () => {
    const { effect, seen } = await post("jobs/{jobId}/preview", { jobId });
    const changed = JSON.stringify([effect.summary, effect.postings]) !== JSON.stringify([asked.summary, asked.postings]);
    return h("div", { class: "effect stack padded" },
      changed && caution("This differs from what was asked for."),
      effectView(effect),
      h("div", { class: "row" }, stepButton("Approve", () => post("jobs/{jobId}/approve", { jobId }, { seen }), "primary")));
  });
}

/**
 * @param {Api.Job} job
 * @returns {Content}
 */
function steps({ id: jobId, state, askedBy }) {
  const decline = () => post("jobs/{jobId}/decline", { jobId });
  if (state === "pending") return stepButton(askedBy.name === session?.name ? "Withdraw" : "Decline", decline);
  return state === "interrupted" && [stepButton("Resume", () => post("jobs/{jobId}/resume", { jobId }), "primary"), stepButton("Abandon", decline)];
}

/** @param {Record<string, string>} params */
export async function jobPage({ id }) {
  const job = await get("jobs/{jobId}", { jobId: id });
  const mayAct = hasRole(...job.roles);
  const status = h("div", { class: "effect stack padded" });
  void watch(job, status, (now) => status.replaceChildren(...nodes(jobView(now), mayAct && h("div", { class: "row" }, steps(now)))));
  return [
    heading("Job", job.action),
    h("div", { class: "aside" },
      h("div", { class: "stack" },
        card("State", status),
        job.state === "pending" && mayAct && job.askedBy.name !== session?.name && card("What it would do now", review(job)),
        card(job.approvedBy ? "What was approved" : "What was asked for", h("div", { class: "effect stack padded" }, effectView(job.effect)))),
      card("People", facts([
        ["Asked by", job.askedBy.name], ["At", when(job.askedAt)], ["Reason", job.reason],
        ["Approved by", job.approvedBy], ["Ended by", job.declinedBy], ["Id", copyable(job.id)],
      ]))),
  ];
}
