// What an event did, and who did it, in words.
import { link } from "../route.js";
import { capped } from "./cut.js";
import { h } from "./dom.js";
import { amount, brief, when } from "./format.js";
import { globalText } from "./global.js";
import { copyable } from "./ids.js";
import { accountLink, assetName, instanceLink, itemName, playerLink } from "./names.js";
import { badge } from "./parts.js";

/** @import { Content } from "./dom.js" */

/** A large grant would otherwise fill the page. */
const linesShown = 6;

/**
 * Expiry and staff's commands are filed under a player who did not send them.
 * @param {Api.EventRef} event
 * @param {string} [reader] a player whose own commands need no sender
 * @returns {Content}
 */
export function sentBy({ command, playerId, actor }, reader) {
  if (command.startsWith("system.")) return "by the system";
  if (/^(admin\.|player\.(restrict|close)$)/.test(command)) return `by ${actor ?? "staff"}`;
  return playerId !== reader && [actor ? `by ${actor} for ` : "by ", playerLink(playerId)];
}

/**
 * @param {Api.EventRef & {onceKey?: string, approvedBy?: string}} event
 * @param {Content} [beside] the request's id
 */
export function labels({ reason, actor, approvedBy, requestId, onceKey }, beside) {
  const text = [reason && `reason ${reason}`, actor && `actor ${actor}`, approvedBy && `approved by ${approvedBy}`, onceKey && `once key ${onceKey}`].filter(Boolean).join(" · ");
  return h("div", { class: "muted small" }, text && h("div", {}, text), "request ", copyable(requestId, "request id"), beside);
}

/**
 * @param {Api.Posting} posting
 * @param {string} account the side that it is told from
 */
export function movement({ asset, amount: count, from, to, instanceId }, account) {
  const what = instanceId ? instanceLink(instanceId, assetName(asset)) : assetName(asset);
  /** @param {string} word @param {string} other */
  const way = (word, other) => h("span", { class: "muted" }, ` ${word} `, accountLink(other));
  if (to === account) return h("div", {}, h("span", { class: "gain" }, `+${amount(count)} `), what, way("from", from));
  if (from === account) return h("div", {}, h("span", { class: "loss" }, `−${amount(count)} `), what, way("to", to));
  return h("div", {}, `${amount(count)} `, what, way("from", from), way("to", to));
}

/**
 * @param {Api.Change} change
 * @returns {Content}
 */
function changeText({ kind, id = "", of = "", value }) {
  switch (kind) {
    case "level": return `Level set to ${value}`;
    case "bagSlots": return `Bag size set to ${value}`;
    case "account": return value ? "Account set" : "Account cleared";
    case "restriction": return value === "closed" ? "Account closed" : value ? [`Restricted: ${value}`, of && [", until ", when(of)]] : "Restriction lifted";
    case "debt": return value === "0" ? `Owes no more ${assetName(id)}` : `Owes ${amount(value ?? 0)} ${assetName(id)}`;
    case "slot": return of ? `Slot ${id} holds ${amount(Number(value))} × ${itemName(of)}` : `Slot ${id} is empty`;
    case "equipment": return value ? [`Wears on ${id}: `, instanceLink(value, `instance ${brief(value)}`)] : `Wears nothing on ${id}`;
    case "instance": return [instanceLink(id, itemName(of)), ` is now ${value}`];
    case "counter": return `Counter ${id} set to ${value}`;
    case "member": return [playerLink(id), value ? ` is ${value} of ` : " is no longer in ", h("a", { href: link("guild", { id: of }) }, `guild ${of}`)];
    case "escrow": return [accountLink(id), ` is ${value}`];
    default: return [kind, id, of, value].filter(Boolean).join(" ");
  }
}

/** @param {Api.Draw} draw */
function drawText({ table, entry, goods = {}, loot, pity, duplicate, replaced = [], times }) {
  /** @param {{templateId: string, quantity: number}} item */
  const stack = ({ templateId, quantity }) => `${amount(quantity)} × ${itemName(templateId)}`;
  const won = [...Object.entries(goods.currencies ?? {}).map(([id, count]) => `${amount(count)} ${assetName(`currency:${id}`)}`), ...(goods.items ?? []).map(stack)];
  if (loot) won.push(`a draw on ${loot}`);
  const prize = times && entry >= 0 ? `prize ${entry}` : won.join(", ") || "nothing";
  return h("div", {}, `Drew ${prize}`, times !== undefined && `, ${amount(times)} times`, h("span", { class: "muted" }, ` from ${table} `),
    pity && badge("pity", "good"), " ",
    duplicate && badge(replaced.length ? `in place of ${replaced.map(stack).join(", ")}` : "duplicate", "warn"));
}

/** @param {Api.CommandStep} step */
function stepText({ command, offerId, recipeId, lootId, count = 0, requestId }) {
  return [command, offerId ?? recipeId ?? lootId ?? (requestId && `undoes ${requestId}`), count > 1 && `× ${amount(count)}`].filter(Boolean).join(" ");
}

/**
 * Names a command's offer or recipe, or the steps of a batch.
 * @param {Api.Entry} entry
 */
export function stepsText({ command, steps = [], attempt }) {
  if (command !== "batch") return steps.map((step) => h("div", { class: "small" }, stepText({ ...step, command: "" })));
  const alike = Map.groupBy(attempt?.commands ?? steps.map(stepText), (text) => text);
  return capped([...alike].map(([text, { length }]) => h("div", { class: "small" }, length > 1 ? `${text}, ${length} times` : text)));
}

/**
 * An event's type is a fact in the past tense, as in satchel.guild.member_set, so every command has these words.
 * @param {string} type
 */
function fact(type) {
  const words = type.replace(/^satchel\./, "").replace(/[._]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * @param {Api.Entry} entry
 * @param {string} playerId
 */
export function effects({ type, time, postings = [], instances = [], changes = [], steps = [], notices = [], omittedPostings, error }, playerId) {
  if (error) return h("span", { class: "muted" }, error.message);
  const draws = steps.flatMap((step) => step.draws ?? []);
  const named = new Set([...postings.flatMap(({ instanceId, from, to }) => [instanceId, from, to]), ...changes.flatMap(({ id, of }) => [id, `guild:${of}`])]);
  const lines = [
    ...steps.map((step) => globalText(step, time)).filter(Boolean).map((text) => h("div", {}, text)),
    ...postings.map((posting) => movement(posting, `player:${playerId}`)),
    ...changes.map((change) => h("div", {}, changeText(change))),
    // An entry that the first release wrote has no changes.
    ...instances.filter(({ instanceId }) => !named.has(instanceId)).map(({ instanceId, templateId }) => h("div", {}, `${fact(type)}: `, instanceLink(instanceId, itemName(templateId)))),
    ...notices.filter(({ about }) => !named.has(about)).map(({ about }) => h("div", {}, `${fact(type)}: `, accountLink(about))),
  ];
  const byPity = draws.reduce((count, { pity, times = 1 }) => count + (pity ? times : 0), 0);
  return [
    lines.length ? capped(lines, linesShown) : fact(type),
    draws.length > 0 && h("div", { class: "draws" },
      draws.length > linesShown && h("div", { class: "muted small" }, `In order, ${byPity ? `with ${amount(byPity)} by pity` : "none by pity"}`),
      capped(draws.map(drawText), linesShown)),
    omittedPostings !== undefined && h("div", { class: "muted" }, `${omittedPostings} more in the sender's history`),
  ];
}
