// What a command for the whole game did. No posting tells of it.
import { link } from "../route.js";
import { h } from "./dom.js";
import { amount, counted, when } from "./format.js";
import { assetName, goodsList, playerLink } from "./names.js";

/** @import { Content } from "./dom.js" */

/** @param {number} version */
function catalogLink(version) {
  return h("a", { href: link("game", { tab: "catalog", to: version > 1 ? version : undefined }) }, `catalog version ${version}`);
}

/** @param {string} id */
function broadcastLink(id) {
  return h("a", { href: link("mail", { id }) }, `broadcast ${id}`);
}

/** @param {Api.GlobalPayload} payload */
function broadcastTerms({ goods, messageKey, minLevel, maxLevel, expiresInSeconds }) {
  const terms = [
    minLevel && `from level ${minLevel}`, maxLevel && `up to level ${maxLevel}`, messageKey && `message key ${messageKey}`,
    expiresInSeconds && `for ${expiresInSeconds % 86_400 ? `${amount(expiresInSeconds)} s` : counted(expiresInSeconds / 86_400, "day")}`,
  ];
  return [goods && goodsList(goods), h("div", { class: "muted small" }, terms.filter(Boolean).join(" · "))];
}

/**
 * @param {Api.CommandStep} step
 * @param {string} time when it applied
 * @returns {Content} undefined for any other step
 */
export function globalText({ command, catalogVersion, broadcastId = "", payload = {} }, time) {
  const { kind, id = "", off, at, version = catalogVersion, playerId = "" } = payload;
  switch (command) {
    case "admin.switch":
      return `Switched ${off ? "off" : "on"} ${kind === "asset" ? `transfers of ${assetName(id)} (${id})` : `the ${kind === "loot" ? "loot table" : kind} ${id}`}`;
    case "admin.publish":
      if (!version) return "Published the catalog that was in force already";
      return at && Date.parse(at) > Date.parse(time) ? ["Scheduled ", catalogLink(version), " for ", when(at)] : ["Published ", catalogLink(version)];
    case "admin.rollback": return version ? ["Rolled back to ", catalogLink(version)] : undefined;
    case "admin.unschedule": return version ? ["Unscheduled ", catalogLink(version)] : undefined;
    case "system.expire": return version ? ["Started ", catalogLink(version)] : undefined;
    case "admin.broadcast": return ["Sent ", broadcastLink(broadcastId), broadcastTerms(payload)];
    case "admin.withdraw": return ["Withdrew ", broadcastLink(payload.broadcastId ?? "")];
    case "admin.export": return ["Exported the data of ", playerLink(playerId)];
    default: return undefined;
  }
}
