// The one dialog through which staff act: fill in, see the effect, give a reason, confirm.
import { ApiError, post } from "../api.js";
import { link, refresh } from "../route.js";
import { hasRole } from "../session.js";
import { h, nodes } from "./dom.js";
import { caution, effectView, jobView, watch } from "./effect.js";

/** @import { Content } from "./dom.js" */

/**
 * @template {keyof Api.Actions} Name
 * @typedef {object} Action
 * @property {Name} name
 * @property {Api.Role[]} roles those who are offered it
 * @property {string} label of its button, and of the one that confirms it
 * @property {string} title
 * @property {boolean} [danger]
 * @property {() => Content} [fields] made anew each time the dialog opens
 * @property {(form: FormData) => Api.Actions[Name] | Promise<Api.Actions[Name]>} input may throw an Error for the user
 * @property {(job: Api.Job) => Content} [after] shown once it is done
 */

/**
 * @param {string} label
 * @param {Content} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  return h("label", { class: "field" }, label, control, hint && h("small", {}, hint));
}

/**
 * @param {string} name
 * @param {Record<string, string>} options each value's label
 */
export function choice(name, options) {
  return h("select", { name }, Object.entries(options).map(([value, label]) => h("option", { value }, label)));
}

/**
 * @param {FormData} form
 * @param {string} name
 * @returns {string | undefined} trimmed, or undefined if it is blank
 */
export function textOf(form, name) {
  return String(form.get(name) ?? "").trim() || undefined;
}

/**
 * @template {keyof Api.Actions} Name
 * @param {Action<Name>} action
 */
function open({ name, label, title, danger, fields, input, after }) {
  const inputs = h("fieldset", { class: "stack" }, fields?.());
  const reason = h("input", { name: "reason", required: true, maxlength: 128, pattern: ".*\\S.*", autocomplete: "off", placeholder: "ticket:4821" });
  const editable = h("fieldset", { class: "stack" }, inputs, field("Reason", reason, "It stays in the history, with your name."));
  const shown = h("section", { class: "effect stack", tabindex: -1, "aria-label": "Effect" });
  const complaint = h("p", { class: "loss", role: "alert" });
  const cancel = h("button", { type: "button" }, "Cancel");
  const look = h("button", { class: "primary" }, "Preview");
  const confirm = h("button", { type: "button", class: danger ? "primary danger" : "primary", hidden: true });
  const form = h("form", { class: "stack" }, h("h2", {}, title), editable, shown, complaint, h("div", { class: "row buttons" }, cancel, look, confirm));
  const dialog = h("dialog", { class: "action card", "aria-label": title }, form);

  /** @type {{id: string, seen: string, input: Api.Actions[Name]} | undefined} what is shown, and can be confirmed */
  let previewed;
  let [busy, sent, edits] = [false, false, 0];

  function withdraw() {
    edits++;
    previewed = undefined;
    shown.replaceChildren();
    [look.hidden, confirm.hidden] = [false, true];
  }

  /** @param {() => Promise<void>} step */
  async function attempt(step) {
    if (busy) return;
    busy = true;
    complaint.textContent = "";
    form.setAttribute("aria-busy", "true");
    await step().catch((/** @type {Error} */ error) => (complaint.textContent = error.message));
    form.removeAttribute("aria-busy");
    busy = false;
  }

  async function preview() {
    withdraw();
    const began = edits;
    const given = await input(new FormData(form));
    const { id, seen, effect, needsApproval } = await post("actions/{name}/preview", { name }, { input: given });
    if (edits !== began) return;
    previewed = { id, seen, input: given };
    shown.replaceChildren(...nodes(effectView(effect), needsApproval && caution(`This needs a second person. ${needsApproval}`)));
    confirm.textContent = needsApproval ? "Ask for approval" : label;
    [look.hidden, confirm.hidden] = [true, false];
    // Not the button: a second press of Enter must not confirm what has not been read.
    shown.focus();
  }

  /** @param {Api.Job} job */
  function show(job) {
    shown.replaceChildren(...nodes(jobView(job), job.state === "done" && after?.(job), h("a", { href: link("job", { id: job.id }) }, "Open its page")));
    [confirm.hidden, confirm.textContent] = [job.state !== "interrupted", "Resume"];
  }

  async function send() {
    if (!previewed || !form.reportValidity()) return;
    // Until there is an answer the fields stay as they were sent, so that a retry is the same request.
    editable.disabled = true;
    const job = await post("actions/{name}", { name }, { ...previewed, reason: reason.value }).catch((/** @type {ApiError} */ error) => {
      if (error.status >= 400 && error.status < 500) {
        editable.disabled = false;
        withdraw();
        look.focus();
        throw error;
      }
      [sent, cancel.textContent, confirm.textContent] = [true, "Close", "Try again"];
      throw new ApiError(error.status, `${error.message} It may have applied. Trying again here is safe: it applies once.`);
    });
    [sent, editable.hidden, cancel.textContent] = [true, true, "Close"];
    shown.focus();
    void watch(job, dialog, show);
  }

  inputs.addEventListener("input", withdraw);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void attempt(preview);
  });
  // The second half of a double click on Preview may land here.
  confirm.addEventListener("click", ({ detail: clicks }) => clicks > 1 || attempt(send));
  cancel.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (sent || editable.disabled) refresh();
  });
  // Inside the page, so that it goes with it on a sign-out.
  document.getElementById("page")?.append(dialog);
  dialog.showModal();
}

/**
 * The button that opens an action, or nothing for someone who lacks its roles.
 * @template {keyof Api.Actions} Name
 * @param {Action<Name>} action
 */
export function actionButton(action) {
  const button = h("button", { type: "button", class: action.danger && "danger", "aria-haspopup": "dialog" }, action.label);
  button.addEventListener("click", () => open(action));
  return hasRole(...action.roles) && button;
}
