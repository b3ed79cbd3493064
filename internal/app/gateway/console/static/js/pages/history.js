// A player's history, told from that player's side.
import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { accountLink, assetName, assetOptions, instanceLink, itemName, playerLink } from "../ui/names.js";
import { badge, card, emptyView, exportButton, filters, later, pagedTable, table } from "../ui/parts.js";

/** @import { Column } from "../ui/parts.js" */

/** A large grant would otherwise fill the page. */
const postingsShown = 6;

/**
 * @param {Api.Posting} posting
 * @param {string} account the player's
 */
function movement({ asset, amount: count, from, to, instanceId }, account) {
  const what = instanceId ? instanceLink(instanceId, assetName(asset)) : assetName(asset);
  /** @param {string} word @param {string} other */
  const way = (word, other) => h("span", { class: "muted" }, ` ${word} `, accountLink(other));
  if (to === account) return h("div", {}, h("span", { class: "gain" }, `+${amount(count)} `), what, way("from", from));
  if (from === account) return h("div", {}, h("span", { class: "loss" }, `−${amount(count)} `), what, way("to", to));
  return h("div", {}, `${amount(count)} `, what, way("from", from), way("to", to));
}

/**
 * @param {Api.Entry} entry
 * @param {string} playerId
 */
function effects({ postings = [], instances = [], omittedPostings, error }, playerId) {
  const moves = postings.map((posting) => movement(posting, `player:${playerId}`));
  const unmoved = instances.filter(({ instanceId }) => !postings.some((posting) => posting.instanceId === instanceId));
  return [
    error && h("span", { class: "muted" }, error.message),
    moves.slice(0, postingsShown),
    moves.length > postingsShown && h("details", {}, h("summary", { class: "muted" }, `${moves.length - postingsShown} more`), moves.slice(postingsShown)),
    unmoved.map(({ instanceId, templateId }) => h("div", {}, instanceLink(instanceId, itemName(templateId)))),
    omittedPostings !== undefined && h("div", { class: "muted" }, `${omittedPostings} more in the sender's history`),
  ];
}

/** @param {Api.EventRef} event */
export function labels({ reason, actor }) {
  return [reason && `reason ${reason}`, actor && `actor ${actor}`].filter(Boolean).join(" · ");
}

/**
 * @param {string} playerId
 * @returns {Column<Api.Entry>[]}
 */
function columns(playerId) {
  return [
    ["Time", ({ time }) => h("span", { class: "muted" }, when(time))],
    ["Command", (entry) => [
      h("div", { class: "row" },
        h("b", { title: `request ${entry.requestId}` }, entry.command || "unreadable"),
        entry.playerId !== playerId && h("span", {}, "by ", playerLink(entry.playerId)),
        entry.error && badge(entry.error.code, "bad"),
        entry.outcome && badge(entry.outcome, entry.outcome === "upgraded" ? "good" : "warn"),
        [...new Set(entry.notices?.map(({ kind }) => kind))].map((kind) => badge(kind, "warn"))),
      h("div", { class: "muted small" }, labels(entry)),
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
  const selection = { playerId, asset, type, reason, actor, from, to };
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
    card("History",
      pagedTable((cursor) => get("players/{playerId}/history", { ...selection, cursor }), columns(playerId), whenEmpty),
      exportButton("players/{playerId}/history", selection)),
  ];
}
