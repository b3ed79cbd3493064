import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { transferGraph } from "../ui/graph.js";
import { accountLink, assetName, assetOptions } from "../ui/names.js";
import { badge, card, empty, emptyView, exportButton, filters, heading, later, table } from "../ui/parts.js";

/** More would be a tangle on the page. An export may hold the gateway's most. */
const drawn = 150, exported = 1000;

/** @param {{account: string} & Record<string, string | undefined>} walk */
async function results(walk) {
  const { transfers, truncated } = await get("transfers", { ...walk, limit: drawn });
  if (!transfers.length) return h("div", { class: "card" }, emptyView("No transfer matches", "Transfers are goods that reached someone else by mail, trade, the market or a guild."));
  return [
    card("Graph", transferGraph(walk.account, transfers), [
      truncated && badge(`only the nearest ${drawn} transfers`, "warn"),
      ["start", "player", "guild"].map((label, i) => h("span", { class: `key small tone${[1, 0, 2][i]}` }, label)),
    ]),
    card("Transfers", table(transfers, [
      ["Hop", ({ hop }) => String(hop)],
      ["From", ({ from }) => accountLink(from)],
      ["To", ({ to }) => accountLink(to)],
      ["In all", (transfer) => amount(transfer.amount), "number"],
      ["Asset", ({ asset }) => assetName(asset)],
      ["By", ({ via }) => badge(via)],
      ["Times", ({ count }) => amount(count), "number"],
      ["Latest", ({ last }) => when(last)],
    ]), exportButton("transfers", { ...walk, limit: exported })),
  ];
}

/** @param {Record<string, string>} params */
export function transfersPage({ kind = "player", id, direction, hops = "1", asset, since }) {
  return [
    heading("Transfers", id ? `Around ${id}` : "Follow the value"),
    filters([
      { name: "kind", label: "Start from", options: [["player", "Player"], ["guild", "Guild"]], fallback: "player" },
      { name: "id", label: "Id" },
      { name: "direction", label: "Direction", options: [["both", "Both ways"], ["out", "Where it went"], ["in", "Where it came from"]], fallback: "both" },
      { name: "hops", label: "Hops", options: ["1", "2", "3", "4", "5"].map((count) => [count, count]), fallback: "1" },
      { name: "asset", label: "Asset", options: [["", "Any"], ...assetOptions()] },
      { name: "since", label: "Active since", type: "datetime-local" },
    ]),
    id
      ? later(() => results({ account: `${kind}:${id}`, direction, hops, asset, since }))
      : h("div", { class: "card" }, empty("Name a player or a guild", "The graph shows who passed goods to whom, up to five hops away.")),
  ];
}
