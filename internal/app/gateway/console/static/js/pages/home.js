import { get } from "../api.js";
import { go, link } from "../route.js";
import { h } from "../ui/dom.js";
import { amount } from "../ui/format.js";
import { assetName, catalog, playerLink } from "../ui/names.js";
import { card, emptyView, heading, later, table } from "../ui/parts.js";

export function findForm() {
  const input = h("input", { type: "search", name: "id", required: true, autocomplete: "off", "aria-label": "Find", placeholder: "Any id" });
  const form = h("form", { class: "find", role: "search" }, input, h("button", { class: "primary" }, "Find"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    go(link("find", { id: input.value.trim() }));
  });
  return form;
}

/** @param {string} asset */
export function topHolders(asset) {
  return later(async () => {
    const { items } = await get("economy/holders", { asset, limit: 10 });
    if (!items.length) return emptyView("Nobody holds any", "Goods in escrow and in vaults do not count.");
    return table(items, [
      ["Player", ({ playerId }) => playerLink(playerId)],
      ["Holds", (holder) => amount(holder.amount), "number"],
    ]);
  });
}

export function homePage() {
  return [
    h("section", { class: "card hero stack" },
      heading("Support", "Find a player"),
      h("p", { class: "muted" }, "Ids are exact and case-sensitive. A request, a once key, an account or a guild works too, and so do the first 8 characters of an instance, an order, a trade or a mail."),
      findForm()),
    h("div", { class: "pair" }, catalog.currencies.slice(0, 2).map(({ id }) => card(`Most ${assetName(`currency:${id}`)}`, topHolders(`currency:${id}`)))),
  ];
}
