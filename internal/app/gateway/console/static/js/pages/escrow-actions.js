// What staff can do to a mail, a trade, an order or a vault.
import { actionButton } from "../ui/action.js";
import { goodsFields, goodsOf, instanceFields } from "../ui/goods.js";

/**
 * @param {Api.Place} place
 * @param {string} playerId a party or a member, whose history will show it
 * @param {Api.Goods} held
 */
export function seizeButton(place, playerId, held) {
  return actionButton({
    name: "seize", roles: ["economy"], label: "Seize", title: "Take goods out",
    fields: () => [goodsFields(), instanceFields((held.instances ?? []).map((id) => [id, "instance"]))],
    input: (form) => ({ playerId, ...place, goods: goodsOf(form) }),
  });
}

/**
 * @param {string} kind mail, trade or order
 * @param {Api.Escrow} escrow
 */
export function escrowActions(kind, { id, status, from, to, goods }) {
  const [place, playerId] = [{ [`${kind}Id`]: id }, from ?? to ?? ""];
  return status === "open" && [
    actionButton({ name: "shut", roles: ["economy"], label: `Close ${kind}`, title: `Close this ${kind}`, input: () => ({ playerId, ...place }) }),
    seizeButton(place, playerId, goods),
  ];
}
