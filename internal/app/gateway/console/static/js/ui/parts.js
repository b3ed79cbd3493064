// The pieces that pages are made of.
import { ApiError, download } from "../api.js";
import { current, go, link, refresh } from "../route.js";
import { h, nodes } from "./dom.js";
import { isBehind } from "./freshness.js";
import { notePagesLoaded, pagesLoaded } from "./place.js";

/** @import { Content } from "./dom.js" */
/** @import { Params } from "../route.js" */

/**
 * @param {string} kind
 * @param {string} title
 * @param {Content} [beside]
 */
export function heading(kind, title, beside) {
  document.title = `${title} · Satchel`;
  return h("div", { class: "heading" }, h("div", {}, h("p", { class: "kind" }, kind), h("h1", {}, title)), h("div", { class: "row" }, beside));
}

/**
 * @param {string} title
 * @param {Content} body
 * @param {Content} [tools]
 */
export function card(title, body, tools) {
  return h("section", { class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title), h("div", { class: "row" }, tools)), body);
}

/**
 * @param {string} text
 * @param {"" | "good" | "bad" | "warn"} tone
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {[string, Content][]} figures */
export function stats(figures) {
  return h("dl", { class: "stats" }, figures.map(([label, value]) => h("div", { class: "card" }, h("dt", {}, label), h("dd", {}, value))));
}

/** @param {[string, Content][]} pairs those with no value are left out */
export function facts(pairs) {
  return h("dl", { class: "facts padded" }, pairs.filter(([, value]) => value).map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]));
}

/**
 * @param {string} title
 * @param {string} [hint]
 */
export function empty(title, hint) {
  return h("div", { class: "state" }, h("strong", {}, title), hint);
}

/**
 * Like empty, for what a view has just answered. A view that is behind cannot say that there is nothing.
 * @param {string} title
 * @param {string} [hint]
 */
export function emptyView(title, hint) {
  return isBehind() ? empty("Nothing so far, but this is behind", "The latest events are not in it yet.") : empty(title, hint);
}

/** @param {unknown} error */
function failure(error) {
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof ApiError && error.status === 404) return empty(isBehind() ? "Not found so far" : "Not found", message);
  if (error instanceof ApiError && error.status === 422) return refusedFilter(message);
  const retry = h("button", { type: "button" }, "Try again");
  retry.addEventListener("click", refresh);
  return h("div", { class: "state", role: "alert" }, h("strong", {}, "This could not be loaded"), message, retry);
}

/**
 * Shows a spinner, and then what load returns or why it failed.
 * @param {() => Promise<Content>} load
 */
export function later(load) {
  const spinner = h("div", { class: "state", "aria-busy": "true" }, h("div", { class: "spinner" }));
  load().then(
    (content) => spinner.replaceWith(...nodes(content)),
    (/** @type {unknown} */ error) => spinner.replaceWith(failure(error)),
  );
  return spinner;
}

/**
 * A button that is disabled while it works and shows beside itself why it failed.
 * @param {string} label
 * @param {() => Promise<void>} work
 */
export function action(label, work) {
  const button = h("button", { type: "button" }, label);
  const complaint = h("span", { class: "loss small", role: "status" });
  button.addEventListener("click", () => {
    button.disabled = true;
    complaint.textContent = "";
    work()
      .catch((/** @type {Error} */ error) => (complaint.textContent = error.message))
      .finally(() => {
        button.disabled = false;
        // Disabling it dropped the keyboard's place.
        if (document.activeElement === document.body) button.focus({ preventScroll: true });
      });
  });
  return [complaint, button];
}

/**
 * @param {keyof Api.Routes} route
 * @param {Params} params
 */
export function exportButton(route, params, label = "Export CSV") {
  return action(label, () => download(route, params));
}

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Content, style?: "number"]} Column
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
function tableRows(columns, rows) {
  return rows.map((row) => h("tr", {}, columns.map(([title, cell, style]) => h("td", { class: style, "data-label": title }, h("div", {}, cell(row))))));
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function table(rows, columns) {
  const titles = columns.map(([title, , style]) => h("th", { class: style, scope: "col" }, title));
  const wide = columns.length > 3 || columns.filter(([, , style]) => !style).length > 2;
  return h("div", { class: "scroll" }, h("table", { class: wide && "wide" }, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, tableRows(columns, rows))));
}

/**
 * A list that grows by a page a click. Back and reload bring as many pages as it had.
 * @template Row
 * @param {(cursor?: string) => Promise<Api.Page<Row>>} fetchPage
 * @param {(rows: Row[]) => Content} draw is given all the rows so far
 */
export function pagedList(fetchPage, draw) {
  const holder = h("div");
  holder.append(later(async () => {
    let { items: rows, next } = await fetchPage();
    const name = holder.closest("[aria-label]")?.getAttribute("aria-label") ?? "";
    let pages = 1;
    const extend = async () => {
      const page = await fetchPage(next);
      [rows, next, pages] = [[...rows, ...page.items], page.next, pages + 1];
    };
    // A page can be empty without being the last.
    while (next && (pages < pagesLoaded(name) || !rows.length)) await extend();
    const list = h("div", { tabindex: -1 }, draw(rows));
    const footer = h("div", { class: "more" }, action("Load more", async () => {
      await extend();
      list.replaceChildren(...nodes(draw(rows)));
      if (holder.isConnected) notePagesLoaded(name, pages);
      if (next) return;
      list.focus({ preventScroll: true });
      footer.remove();
    }));
    return [list, next && footer];
  }));
  return holder;
}

/**
 * @template Row
 * @param {(cursor?: string) => Promise<Api.Page<Row>>} fetchPage
 * @param {Column<Row>[]} columns
 * @param {Node | (() => Node)} whenEmpty
 */
export function pagedTable(fetchPage, columns, whenEmpty) {
  return pagedList(fetchPage, (rows) => (rows.length ? table(rows, columns) : whenEmpty instanceof Node ? whenEmpty : whenEmpty()));
}

/**
 * @typedef {object} Field
 * @property {string} name the parameter of the address that it sets
 * @property {string} label
 * @property {[value: string, label: string][]} [options]
 * @property {"number" | "datetime-local"} [type]
 * @property {number} [min]
 * @property {boolean} [whole] for a number that has no fraction
 * @property {string[]} [sentAs] the gateway's names for it, if they differ
 * @property {string} [placeholder]
 * @property {string} [fallback] its value when the address has none
 */

/**
 * A time as a field shows it, or "" if it is none. The address holds UTC, so that a link means the same in every time zone.
 * @param {string} value
 */
export function localTime(value) {
  const time = new Date(value);
  return isNaN(+time) ? "" : new Date(+time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/**
 * @param {Field} field
 * @param {string} value
 */
function control({ name, options, type, min, whole, placeholder }, value) {
  if (options) {
    const listed = options.some(([option]) => option === value) ? options : [...options, [value, value]];
    return h("select", { name }, listed.map(([option, label]) => h("option", { value: option, selected: option === value }, label)));
  }
  const local = type === "datetime-local" && localTime(value).slice(0, 16);
  return h("input", { name, type, placeholder, value: local || value, min, step: type === "number" && !whole && "any", autocomplete: "off" });
}

/**
 * The fields of the form that was drawn last.
 * @type {Field[]}
 */
let shownFields = [];

/** @param {Field} field */
function accepted({ options, type, min, whole }) {
  if (options) return "one of its choices";
  if (type === "number") return `a ${whole ? "whole " : ""}number${min === undefined ? "" : ` from ${min} up`}`;
  return type ? "a date and time" : "at most 128 bytes of plain text";
}

/**
 * Tells why the gateway refused a query in the words of the page, not of the API.
 * @param {string} message as in "query.minValue: invalid float"
 */
function refusedFilter(message) {
  const causes = message.split(/; (?=(?:query|path)\.)/).map((cause) => {
    const [, parameter = "", reason = cause] = /^(?:query|path)\.(\w+): (.*)/s.exec(cause) ?? [];
    const field = shownFields.find(({ name, sentAs = [name] }) => sentAs.includes(parameter));
    if (field) return `“${field.label}” must be ${accepted(field)}.`;
    return parameter ? `The link's ${parameter} is not valid: ${reason}.` : reason.replace(/^bad query: (.)/, (_, /** @type {string} */ first) => first.toUpperCase());
  });
  return h("div", { class: "state", role: "alert" }, h("strong", {}, "This cannot be shown as it was asked for"), causes.map((cause) => h("p", {}, cause)));
}

/**
 * A form whose fields are parameters of the present address.
 * @param {Field[]} fields
 */
export function filters(fields) {
  const { page, params } = current();
  shownFields = fields;
  const typed = fields.some((field) => !field.options);
  const form = h("form", { class: "filters" },
    fields.map((field) => h("label", {}, field.label, control(field, params[field.name] ?? field.fallback ?? ""))),
    h("button", { class: typed ? "primary" : undefined }, typed ? "Apply" : "Refresh"));
  form.addEventListener("change", () => typed || form.requestSubmit());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const data = new FormData(form);
    for (const { name, type, options } of fields) {
      const value = options ? String(data.get(name)) : String(data.get(name)).trim();
      params[name] = value && type === "datetime-local" ? new Date(value).toISOString() : value && type === "number" ? String(Number(value)) : value;
    }
    go(link(page, params));
  });
  return form;
}
