// What an action would do or did, and how far its job has come.
import { downloadJobFile, get } from "../api.js";
import { session } from "../session.js";
import { h } from "./dom.js";
import { amount, brief, split } from "./format.js";
import { accountLink, assetName } from "./names.js";
import { action, badge, table } from "./parts.js";

/** @import { Column } from "./parts.js" */

/**
 * A mail gets no link: in a preview it does not exist yet.
 * @param {string} name
 */
function account(name) {
  const [kind, id] = split(name);
  return kind === "mail" ? `mail ${brief(id)}` : accountLink(name);
}

/** @type {Column<Api.Posting>[]} */
const postingColumns = [
  ["Goods", ({ asset, amount: count, instanceId }) => [
    h("b", {}, amount(count)), ` ${assetName(asset)}`, instanceId && h("span", { class: "muted" }, ` ${brief(instanceId)}`)]],
  ["From", ({ from }) => account(from)],
  ["To", ({ to }) => account(to)],
];

/** @param {number} [count] */
function omitted(count) {
  return count ? h("p", { class: "muted" }, `${amount(count)} more are not shown.`) : undefined;
}

/** @param {string} text */
export function caution(text) {
  return h("p", { class: "caution" }, text);
}

/** @param {Api.Effect} effect */
export function effectView({ summary, warnings = [], postings = [], omittedPostings, tables = [] }) {
  return [
    h("p", {}, h("b", {}, summary)),
    warnings.map(caution),
    postings.length > 0 && table(postings, postingColumns),
    omitted(omittedPostings),
    tables.map(({ title, header, rows, omittedRows }) => [
      h("h3", {}, title),
      table(rows, header.map((name, i) => /** @type {Column<string[]>} */ ([name, (row) => row[i]]))),
      omitted(omittedRows),
    ]),
  ];
}

/** @type {Record<Api.Job["state"], [label: string, tone: "" | "good" | "bad" | "warn"]>} */
const states = {
  pending: ["waits for approval", "warn"], running: ["running", "warn"], interrupted: ["interrupted", "bad"],
  done: ["done", "good"], refused: ["refused", "bad"], declined: ["declined", ""], abandoned: ["abandoned", "bad"],
};

/** @param {Api.Job} job */
export function stateBadge({ state }) {
  return badge(...states[state]);
}

/** @param {Api.Job} job */
export function jobView(job) {
  const { state, steps, stepsDone = 0, problem, outcome } = job;
  return [
    h("p", { class: "row" }, stateBadge(job), steps !== undefined && state !== "done" && `${amount(stepsDone)} of ${amount(steps)}`),
    state === "running" && h("progress", { max: steps, value: steps && stepsDone, "aria-label": "Progress" }),
    state === "pending" && h("p", {}, `Nothing has been done yet. ${job.needsApproval} Someone else has a day to approve it on the Staff page.`),
    problem && h("p", { class: "loss" }, problem),
    state === "interrupted" && h("p", {}, "Some or all of it may have applied. Resuming does only what is left."),
    state === "abandoned" && h("p", {}, "Some or all of it may have applied."),
    outcome && effectView(outcome),
    job.hasFile && state === "done" && job.askedBy.name === session?.name && h("div", { class: "row" }, action("Download", () => downloadJobFile(job.id))),
  ];
}

/**
 * Shows a job, and again every second while it runs and holder is on the page.
 * @param {Api.Job} job
 * @param {Element} holder
 * @param {(job: Api.Job) => void} show
 */
export async function watch(job, holder, show) {
  for (show(job); job.state === "running"; show(job)) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (!holder.isConnected) return;
    job = await get("jobs/{jobId}", { jobId: job.id })
      .catch((/** @type {Error} */ error) => ({ ...job, problem: `This may be out of date. ${error.message}` }));
  }
}
