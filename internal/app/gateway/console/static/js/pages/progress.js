// What a player can buy, and their pity, limits and cooldowns.
import { get } from "../api.js";
import { link } from "../route.js";
import { h } from "../ui/dom.js";
import { amount, split, when } from "../ui/format.js";
import { catalog, goodsList, itemName } from "../ui/names.js";
import { badge, card, empty, later, table } from "../ui/parts.js";

/** @import { Column } from "../ui/parts.js" */

/** @param {string} text */
const aside = (text) => h("span", { class: "muted" }, text);

/** @param {string} lootId */
const oddsLink = (lootId) => h("a", { href: link("economy", { tab: "odds", lootId }) }, lootId);

/** @param {Api.Offer} offer */
function standing({ left, unmet, disabled }) {
  if (disabled) return h("a", { href: link("game") }, badge("switched off", "bad"));
  if (left === 0) return badge("limit reached", "warn");
  return unmet ? [badge("not eligible", "warn"), h("div", { class: "muted small" }, unmet.message)] : badge("open", "good");
}

/** @type {Column<Api.Offer>[]} */
const offerColumns = [
  ["Offer", ({ offerId, until }) => [h("b", {}, offerId), until && h("div", { class: "muted small" }, "until ", when(until))]],
  ["Price", ({ price }) => goodsList(price)],
  ["Gives", ({ gives, loot }) => [(!loot || gives.currencies || gives.items) && goodsList(gives), loot && h("div", {}, "opens ", oddsLink(loot))]],
  ["Left", ({ left }) => (left === undefined ? aside("no limit") : amount(left)), "number"],
  ["Resets", ({ left, resetsAt }) => (resetsAt ? when(resetsAt) : left !== undefined && aside("never"))],
  ["For this player", standing],
];

/** @param {Api.Counter} counter */
function pityRules({ name, value }) {
  return (catalog.loot ?? []).flatMap(({ id, entries = [] }) => entries.map(({ pity }) => pity && `pity:${pity.counter}` === name && h("div", {},
    oddsLink(id), pity.at - value > 1 ? `: within ${amount(pity.at - value)} draws` : ": on the next draw",
    pity.softFrom !== undefined && value + 1 >= pity.softFrom && [" ", badge("soft pity", "good")])));
}

/** @type {{title: string, kind: string, none: string, columns: Column<Api.Counter>[]}[]} */
const counterCards = [
  { title: "Pity", kind: "pity", none: "No table has pity", columns: [
    ["Counter", ({ name }) => split(name)[1]],
    ["Draws without it", ({ value }) => amount(value), "number"],
    ["Pity is due", pityRules],
  ] },
  { title: "Limits", kind: "limit", none: "Nothing is limited", columns: [
    ["Of", ({ name }) => name.replace(/^(?:limit:)?(\w+):/, "$1 ")],
    ["Used", ({ value, limit = 0 }) => `${amount(value)} of ${amount(limit)}`, "number"],
    ["Resets", ({ resetsAt }) => (resetsAt ? when(resetsAt) : aside("never"))],
  ] },
  { title: "Cooldowns", kind: "cooldown", none: "No item has a cooldown", columns: [
    ["Item", ({ name }) => itemName(split(name)[1])],
    ["Ready", ({ readyAt }) => (readyAt ? when(readyAt) : badge("now", "good"))],
  ] },
];

/** @param {Api.Counter} counter */
const kindOf = ({ name, limit }) => (limit === undefined ? split(name)[0] : "limit");

/** @param {Api.Bag} bag */
export function progressTab({ playerId }) {
  return [
    later(async () => {
      const { items } = await get("players/{playerId}/counters", { playerId });
      return h("div", { class: "pair top" }, counterCards.map(({ title, kind, none, columns }) => {
        const own = items.filter((counter) => kindOf(counter) === kind);
        return card(title, own.length ? table(own, columns) : empty(none));
      }));
    }),
    card("Offers", later(async () => {
      const { items } = await get("players/{playerId}/offers", { playerId });
      return items.length ? table(items, offerColumns) : empty("No offer is open");
    }), h("span", { class: "muted small" }, "An open offer still needs its price, and a player who is not restricted.")),
  ];
}
