// What staff can do to one player.
import { actionButton, field, textOf } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { goodsFields, goodsOf } from "../ui/goods.js";

const secondsADay = 86_400;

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
      fields: () => [
        goodsFields(),
        field("Message key", h("input", { name: "messageKey", autocomplete: "off" }), "Optional. The game turns it into text."),
        field("Days to claim it", h("input", { name: "days", type: "number", min: 1 }), "Leave it empty for no limit."),
      ],
      input: (form) => ({ playerId, goods: goodsOf(form), messageKey: textOf(form, "messageKey"), expiresInSeconds: Number(form.get("days")) * secondsADay }),
    }),
  ];
}
