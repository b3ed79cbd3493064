import { ApiError, get } from "../api.js";
import { link } from "../route.js";
import { h } from "../ui/dom.js";
import { gearRow } from "../ui/inventory.js";
import { goodsList, playerLink } from "../ui/names.js";
import { badge, card, empty, heading, table } from "../ui/parts.js";
import { seizeButton } from "./escrow-actions.js";

/** @param {Record<string, string>} params */
export async function guildPage({ id = "" }) {
  try {
    return await standing(id);
  } catch (error) {
    // Histories go on linking to a guild that the API no longer lists.
    if (!(error instanceof ApiError && error.status === 404) || !(await get("find", { id: `guild:${id}` })).items.some(({ kind }) => kind === "guild")) throw error;
    return [heading("Guild", id, follow(id)), h("div", { class: "card" }, empty("This guild was disbanded"))];
  }
}

/** @param {string} id */
const follow = (id) => h("a", { class: "button", href: link("transfers", { kind: "guild", id }) }, "Follow transfers");

/** @param {string} id */
async function standing(id) {
  const [{ members }, { goods, instances }] = await Promise.all([
    get("guilds/{guildId}", { guildId: id }),
    get("guilds/{guildId}/vault", { guildId: id }),
  ]);
  const stacked = Boolean(goods.currencies ?? goods.items);
  return [
    heading("Guild", id, [seizeButton({ guildId: id }, members[0]?.playerId ?? "", goods), follow(id)]),
    h("div", { class: "aside" },
      card("Vault", stacked || instances.length
        ? [stacked && h("div", { class: "padded" }, goodsList({ ...goods, instances: [] })), instances.map((instance) => gearRow(instance))]
        : empty("The vault is empty")),
      card("Members", table(members, [["Player", ({ playerId }) => playerLink(playerId)], ["Role", ({ role }) => badge(role)]]))),
  ];
}
