// A clawback: select an incident, read and edit its plan, and run that.
import { post } from "../api.js";
import { link } from "../route.js";
import { hasRole } from "../session.js";
import { actionButton, field } from "../ui/action.js";
import { h, nodes } from "../ui/dom.js";
import { effectView } from "../ui/effect.js";
import { when } from "../ui/format.js";
import { card, localTime } from "../ui/parts.js";
import { jobsOf } from "./runs.js";

/** @typedef {{plan: string, found?: Api.Effect, at?: number, edited?: boolean, selectors?: Record<string, string>}} Draft */

/** The draft outlasts a reload, and goes with the tab or a sign-out. */
const draftKey = "satchel.clawback";

const lists = { offers: "Offers", loot: "Loot tables", catalogs: "Catalog hashes", reasons: "Commands' reasons", players: "Players" };

/** @param {Record<string, string>} selectors */
function selectorFields(selectors) {
  const time = (/** @type {string} */ name) => h("input", { name, type: "datetime-local", step: 1, value: localTime(selectors[name] ?? "") });
  return h("div", { class: "selectors" },
    Object.entries(lists).map(([name, label]) => field(label, Object.assign(h("textarea", { name, rows: 1, spellcheck: "false" }), { value: selectors[name] ?? "" }))),
    field("From", time("from"), "Without it, all history is read."),
    field("Before", time("to"), "Goods are followed to the present."));
}

/**
 * @param {FormData} form
 * @returns {Record<string, string>} those that are set, as the address holds them
 */
function selectorsOf(form) {
  const set = [...form].map(([name, value]) => /** @type {const} */ ([name, String(value).trim()])).filter(([, value]) => value);
  return Object.fromEntries(set.map(([name, value]) => [name, name in lists ? value : new Date(value).toISOString()]));
}

/** @param {Record<string, string>} selectors */
function selectionOf(selectors) {
  const lines = (/** @type {string} */ text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  return Object.fromEntries(Object.entries(selectors).map(([name, value]) => [name, name in lists ? lines(value) : value]));
}

/** @param {Record<string, string>} params */
function planner(params) {
  /** @type {Draft} */
  let draft = JSON.parse(sessionStorage.getItem(draftKey) ?? '{"plan":""}');
  const text = h("textarea", { class: "plan", name: "plan", "aria-label": "The plan's text", spellcheck: "false", wrap: "off", placeholder: "Make a plan, or paste one here." });
  const found = h("div", { class: "effect stack", tabindex: -1, role: "group", "aria-label": "Found" });
  const note = h("span", { class: "muted small", role: "status" });

  /** @param {Draft} next */
  function keep(next) {
    draft = next;
    note.textContent = draft.edited && draft.found ? "Edited. Running it shows the new totals first." : "";
    try {
      sessionStorage.setItem(draftKey, JSON.stringify(draft));
    } catch {
      sessionStorage.removeItem(draftKey);
      note.textContent = "This plan is too long to outlast a reload.";
    }
  }

  function draw() {
    text.value = draft.plan;
    const selected = Object.entries(draft.selectors ?? {}).map(([name, value]) => [` · ${name} `, name in lists ? value.replaceAll("\n", ", ") : when(value)]);
    found.replaceChildren(...nodes(draft.found && [h("p", { class: "muted" }, "As planned on ", when(draft.at ?? 0), selected), effectView(draft.found)]));
  }

  const complaint = h("span", { class: "loss", role: "status" });
  const make = h("button", { class: "primary" }, "Make a plan");
  const named = Object.keys(params).some((name) => name !== "tab");
  const form = h("form", { class: "stack padded" },
    h("p", { class: "muted" }, "A command is selected if it made goods and matches every field that you fill. Give several values on a line each. Planning changes nothing."),
    selectorFields(named ? params : (draft.selectors ?? {})), h("div", { class: "row" }, make, complaint));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy || (draft.edited && draft.plan && !confirm("A new plan replaces the one that you have edited."))) return;
    const selectors = selectorsOf(new FormData(form));
    history.replaceState(history.state, "", link("game", { tab: "clawback", ...selectors }));
    [form.ariaBusy, make.textContent, complaint.textContent] = ["true", "Reading the ledger…", ""];
    try {
      const planned = await post("clawback/plan", {}, selectionOf(selectors));
      // Whoever has left the page may have signed out.
      if (!form.isConnected) return;
      keep({ ...planned, selectors, at: Date.now() });
      draw();
      found.focus();
    } catch (error) {
      complaint.textContent = /** @type {Error} */ (error).message;
    }
    [form.ariaBusy, make.textContent] = [null, "Make a plan"];
  });
  text.addEventListener("input", () => keep({ ...draft, plan: text.value, edited: true }));
  keep(draft);
  draw();

  const run = actionButton({ name: "clawback", roles: ["economy"], label: "Run the plan", title: "Run this clawback", danger: true, input: () => ({ plan: text.value }) });
  return [card("Incident", form), card("Plan", h("div", { class: "stack padded" }, found, text, h("div", { class: "row" }, run, note)))];
}

/** @param {Record<string, string>} params */
export function clawbackTab(params) {
  return [hasRole("economy") && planner(params), card("Runs", jobsOf("clawback"))];
}
