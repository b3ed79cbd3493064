// Mail to every player, and to a list of them.
import { get } from "../api.js";
import { actionButton, field, textOf } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { when } from "../ui/format.js";
import { mailFields, mailOf } from "../ui/goods.js";
import { goodsList } from "../ui/names.js";
import { badge, card, empty, table } from "../ui/parts.js";
import { fileInput, fileOf } from "../ui/upload.js";
import { jobsOf } from "./runs.js";

/** @import { Column } from "../ui/parts.js" */

function broadcastButton() {
  const level = (/** @type {string} */ name) => h("input", { name, type: "number", min: 1, placeholder: "Any" });
  return actionButton({
    name: "broadcast", roles: ["economy"], label: "Broadcast", title: "Mail every player",
    fields: () => [mailFields(), h("div", { class: "halves" }, field("Lowest level", level("minLevel")), field("Highest level", level("maxLevel")))],
    input: (form) => ({ ...mailOf(form), minLevel: Number(form.get("minLevel")), maxLevel: Number(form.get("maxLevel")) }),
  });
}

function listButton() {
  return actionButton({
    name: "mailing", roles: ["economy"], label: "Mail a list", title: "Mail a list of players",
    fields: () => [
      field("List", fileInput(".csv,.tsv,.txt"), "One id a line, or CSV with a column headed playerId."),
      field("Column", h("input", { name: "column", autocomplete: "off" }), "Only if the ids have another heading: that heading, or the column's number."),
      mailFields(),
      field("Name", h("input", { name: "name", autocomplete: "off" }), "Nobody gets the same goods and message key twice, unless you give a new name."),
    ],
    input: async (form) => ({ mail: mailOf(form), name: textOf(form, "name"), column: textOf(form, "column"), file: await fileOf(form) }),
  });
}

/** @param {Api.Broadcast} broadcast */
function statusOf({ id, status }) {
  // An expired one may still be waiting for a restricted player.
  return h("div", { class: "row" },
    badge(status === "cancelled" ? "withdrawn" : status, status === "open" ? "good" : ""),
    status !== "cancelled" && actionButton({
      name: "withdraw", roles: ["economy"], label: "Withdraw", title: "Withdraw a broadcast", danger: true, input: () => ({ broadcastId: id }),
    }));
}

/** @type {Column<Api.Broadcast>[]} */
const columns = [
  ["Sent", ({ id, createdAt }) => [when(createdAt), h("div", {}, h("code", { class: "muted" }, id))]],
  ["Goods", ({ goods }) => goodsList(goods)],
  ["Message key", ({ messageKey }) => messageKey],
  ["Levels", ({ minLevel, maxLevel }) => (maxLevel ? `${minLevel || 1} to ${maxLevel}` : minLevel > 1 ? `${minLevel} up` : "all")],
  ["Expires", ({ expiresAt }) => (expiresAt ? when(expiresAt) : "never")],
  ["Status", statusOf],
];

export async function mailTab() {
  const { items } = await get("broadcasts");
  return [
    card("Broadcasts", items.length
      ? [table(items, columns), h("p", { class: "more muted" }, "Those that have ended leave this list as room is needed.")]
      : empty("Nothing has been broadcast", "A broadcast is mail for every player who exists when it is sent."), broadcastButton()),
    card("Mail to lists", jobsOf("mailing"), listButton()),
  ];
}
