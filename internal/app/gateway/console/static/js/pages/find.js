// Everything that an id could mean.
import { ApiError, get } from "../api.js";
import { link } from "../route.js";
import { hasRole } from "../session.js";
import { h } from "../ui/dom.js";
import { isBehind } from "../ui/freshness.js";
import { playerLink } from "../ui/names.js";
import { badge, card, empty, heading, table } from "../ui/parts.js";
import { columns } from "./history.js";

/** @param {Api.Entry} entry */
function requestCard(entry) {
  const { playerId: id, time } = entry;
  return card("Request", table([entry], [["Player", () => playerLink(id)], ...columns(id)]),
    h("a", { class: "button", href: link("player", { id, tab: "history", to: new Date(Date.parse(time) + 1).toISOString() }) }, "Open in History"));
}

/**
 * A job that waits, or that sends many commands, has no request of its id.
 * @param {string} jobId
 */
async function isJob(jobId) {
  return hasRole("viewer") && get("jobs/{jobId}", { jobId }).then(() => true, (/** @type {unknown} */ error) => {
    if (error instanceof ApiError && [404, 422].includes(error.status)) return false;
    throw error;
  });
}

/** @param {Record<string, string>} params */
export async function findPage({ id = "" }) {
  if (!id) return [heading("Find", "No id"), empty("Type an id into Find")];
  const address = location.hash;
  const { items, truncated, incomplete } = await get("find", { id });
  if (!items.length && (await isJob(id))) items.push({ kind: "job", id });
  const pages = items.filter(({ entry }) => !entry);
  if (items.length === 1 && pages[0] && !pages[0].by && location.hash === address) {
    // Replacing keeps Back from landing here and leaving again.
    location.replace(link(pages[0].kind, { id: pages[0].id }));
    return [];
  }
  const unsure = incomplete || isBehind();
  return [
    heading("Find", items.length ? `Matches for ${id}` : unsure ? "Not found so far" : "Not found"),
    incomplete && h("p", { class: "callout warn" }, "A view has not been built, so requests, accounts and shortened ids may be missed. ", h("a", { href: link("pipeline") }, "See why")),
    truncated && h("p", { class: "callout warn" }, "More match than are shown. For one player's request, open their History."),
    !items.length && h("div", { class: "card" }, empty(`Nothing ${unsure ? "so far " : ""}has the id ${id}`,
      "Ids are case-sensitive, and a shortened one needs its first 8 characters. A request is found once it has been answered.")),
    pages.length > 0 && card("Matches", table(pages, [
      ["Kind", ({ kind }) => badge(kind)],
      ["Id", (match) => h("a", { href: link(match.kind, { id: match.id }) }, match.id)],
      ["Matched by", ({ by }) => by ?? "id"],
    ])),
    items.map(({ entry }) => entry && requestCard(entry)),
  ];
}
