import { get } from "../api.js";
import { h, nodes } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { transferGraph } from "../ui/graph.js";
import { accountLink, assetName, assetOptions } from "../ui/names.js";
import { badge, card, empty, emptyView, exportButton, filters, heading, pagedTable } from "../ui/parts.js";

/** @import { Column } from "../ui/parts.js" */

const pageSize = 150;

/** More would be a tangle in the graph. */
const accountsDrawn = 24;

/** @type {Column<Api.Transfer>[]} */
const columns = [
  ["In all", (transfer) => amount(transfer.amount), "number"],
  ["Asset", ({ asset }) => assetName(asset)],
  ["From", ({ from }) => accountLink(from)],
  ["To", ({ to }) => accountLink(to)],
  ["By", ({ via, pending }) => [badge(via), " ", pending && badge("pending", "warn")]],
  ["Hop", ({ hop }) => String(hop), "number"],
  ["Times", ({ count }) => amount(count), "number"],
  ["Latest", ({ last }) => when(last)],
];

/**
 * Grows the graph from the start, each time by the largest transfer that reaches one more account.
 * @param {string} start
 * @param {Api.Transfer[]} transfers
 */
function connected(start, transfers) {
  const reached = new Set([start]);
  while (reached.size <= accountsDrawn) {
    const next = transfers.find(({ from, to }) => reached.has(from) !== reached.has(to));
    if (!next) break;
    reached.add(next.from).add(next.to);
  }
  return transfers.filter(({ from, to }) => reached.has(from) && reached.has(to));
}

/**
 * @param {string} start
 * @param {Api.Routes["transfers"]} first
 */
function graphCard(start, { transfers, truncated }) {
  const drawn = connected(start, transfers);
  return drawn.length > 0 && card("Graph", transferGraph(start, drawn), [
    (truncated || drawn.length < transfers.length) && badge(`draws only ${drawn.length} of the largest`, "warn"),
    drawn.some(({ pending }) => pending) && h("span", { class: "small" }, "dashed: pending"),
    ["start", "player", "guild"].map((label, i) => h("span", { class: `key small tone${[1, 0, 2][i]}` }, label)),
  ]);
}

/** @param {{account: string} & Record<string, string | undefined>} walk */
function results(walk) {
  const above = h("div", { class: "stack", hidden: true });
  /** @param {string} [cursor] */
  const fetchPage = async (cursor) => {
    const page = await get("transfers", { ...walk, limit: pageSize, cursor });
    if (!cursor) {
      above.replaceChildren(...nodes(
        page.pendingTruncated && h("p", { class: "callout warn" }, "There is too much here to find every pending transfer. Ask for fewer hops or one asset."),
        graphCard(walk.account, page)));
      above.hidden = !above.firstChild;
    }
    return { items: page.transfers, next: page.next };
  };
  return [
    above,
    card("Transfers", [
      h("p", { class: "remark" }, "Largest first, as all-time sums. Pending goods wait in unclaimed mail or an open trade."),
      pagedTable(fetchPage, columns, () => emptyView("No transfer matches", "Transfers are goods sent to someone else by mail, trade, the market or a guild.")),
    ], exportButton("transfers", walk)),
  ];
}

/** @param {Record<string, string>} params */
export function transfersPage({ kind = "player", id, direction, hops = "1", asset, since, minAmount, pending = "true" }) {
  return [
    heading("Transfers", id ? `Around ${id}` : "Follow the value"),
    filters([
      { name: "kind", label: "Start from", options: [["player", "Player"], ["guild", "Guild"]], fallback: "player" },
      { name: "id", label: "Id", sentAs: ["account"] },
      { name: "direction", label: "Direction", options: [["both", "Both ways"], ["out", "Where it went"], ["in", "Where it came from"]], fallback: "both" },
      { name: "hops", label: "Hops", options: ["1", "2", "3", "4", "5"].map((count) => [count, count]), fallback: "1" },
      { name: "asset", label: "Asset", options: [["", "Any"], ...assetOptions()] },
      { name: "minAmount", label: "At least", type: "number", min: 1, whole: true },
      { name: "pending", label: "Pending", options: [["true", "Included"], ["false", "Left out"]], fallback: "true" },
      { name: "since", label: "Active since", type: "datetime-local" },
    ]),
    id
      ? results({ account: `${kind}:${id}`, direction, hops, asset, since, minAmount, pending, order: "largest" })
      : h("div", { class: "card" }, empty("Name a player or a guild", "The graph shows who passed goods to whom, up to five hops away.")),
  ];
}
