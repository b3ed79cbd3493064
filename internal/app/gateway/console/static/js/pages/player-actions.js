// What staff can do to one player.
import { get } from "../api.js";
import { actionButton, choice, field, textOf } from "../ui/action.js";
import { allPages } from "../ui/cut.js";
import { h } from "../ui/dom.js";
import { goodsFields, goodsOf, instanceFields, mailFields, mailOf } from "../ui/goods.js";
import { gearName } from "../ui/names.js";
import { later } from "../ui/parts.js";

function shortfallField() {
  return field("If the goods are gone", choice("shortfall", { reject: "Do nothing", forgive: "Take what is there", debt: "Make the rest a debt" }));
}

/** @param {string} playerId */
function gearFields(playerId) {
  return later(async () => {
    const items = await allPages((cursor) => get("players/{playerId}/instances", { playerId, cursor, limit: 200 }));
    return instanceFields(items.map((gear) => [gear.instanceId, gearName(gear) + (gear.location === "equipped" ? ", worn" : "")]));
  });
}

/**
 * The button of a history row. The preview says why, if the command cannot be undone alone.
 * @param {Api.Entry} entry
 * @param {string} reader whose history it is
 */
export function reverseButton({ playerId, requestId, command, error, postings, outcome }, reader) {
  const final = ["admin.reverse", "player.close", "system.expire"].includes(command);
  return playerId === reader && !error && !final && (postings ?? outcome) !== undefined && actionButton({
    name: "reverse", roles: ["support", "economy"], label: "Reverse", title: `Reverse this ${command} of ${playerId}`,
    fields: shortfallField,
    input: (form) => ({ playerId, requestId, shortfall: textOf(form, "shortfall") }),
  });
}

/** @param {string} playerId */
export function playerActions(playerId) {
  return [
    actionButton({
      name: "grant", roles: ["support", "economy"], label: "Grant", title: `Grant goods to ${playerId}`,
      fields: goodsFields,
      input: (form) => ({ playerId, goods: goodsOf(form) }),
    }),
    actionButton({
      name: "mail", roles: ["support", "economy"], label: "Send mail", title: `Mail goods to ${playerId}`,
      fields: mailFields,
      input: (form) => ({ playerId, ...mailOf(form) }),
    }),
    actionButton({
      name: "revoke", roles: ["support", "economy"], label: "Revoke", title: `Take goods from ${playerId}`,
      fields: () => [goodsFields(), gearFields(playerId), shortfallField()],
      input: (form) => ({ playerId, goods: goodsOf(form), shortfall: textOf(form, "shortfall") }),
    }),
    actionButton({
      name: "restrict", roles: ["support", "economy"], label: "Restrict", title: `Restrict ${playerId}`,
      fields: () => [
        field("Stop", choice("scope", { transfers: "Transfers with other players", all: "Every command", none: "Nothing: lift the restriction" })),
        field("Until", h("input", { name: "until", type: "datetime-local" }), "In your time zone. Leave it empty for no end."),
      ],
      input(form) {
        const [scope, until] = [textOf(form, "scope"), textOf(form, "until")];
        return { playerId, scope, until: until && scope !== "none" ? new Date(until).toISOString() : undefined };
      },
    }),
    actionButton({ name: "export", roles: ["support"], label: "Export", title: `Export the data of ${playerId}`, input: () => ({ playerId }) }),
    actionButton({ name: "close", roles: ["support"], label: "Close account", title: `Close the account of ${playerId}`, danger: true, input: () => ({ playerId }) }),
  ];
}
