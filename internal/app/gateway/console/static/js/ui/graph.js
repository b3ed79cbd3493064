// Draws transfers as rings around an account: one ring for each hop.
import { link } from "../route.js";
import { svg } from "./dom.js";
import { amount, split } from "./format.js";
import { assetName } from "./names.js";

/** @typedef {{account: string, depth: number, children: Vertex[], x: number, y: number}} Vertex */

const height = 520, margin = 34, radius = 8;

/** The drawing is scaled to its card, so a phone gets a narrower one to keep the text legible. */
const width = () => (innerWidth < 600 ? 400 : 1100);
const longestLabel = 16;

/**
 * Hangs each account under the first one that reaches it, nearest first.
 * @param {string} root
 * @param {Api.Transfer[]} transfers
 */
function spanningTree(root, transfers) {
  /** @type {Map<string, Vertex>} */
  const vertices = new Map([[root, { account: root, depth: 0, children: [], x: 0, y: 0 }]]);
  for (const parent of vertices.values()) {
    for (const { from, to } of transfers) {
      const account = from === parent.account ? to : to === parent.account ? from : undefined;
      if (account === undefined || vertices.has(account)) continue;
      const child = { account, depth: parent.depth + 1, children: [], x: 0, y: 0 };
      parent.children.push(child);
      vertices.set(account, child);
    }
  }
  return vertices;
}

/**
 * @param {Vertex} vertex
 * @returns {number}
 */
function leaves({ children }) {
  return Math.max(1, children.reduce((count, child) => count + leaves(child), 0));
}

/**
 * Gives each subtree a wedge in proportion to its leaves, so that branches do not cross.
 * @param {Vertex} vertex
 * @param {number} start
 * @param {number} wedge
 * @param {number} rings
 */
function place(vertex, start, wedge, rings) {
  const angle = start + wedge / 2;
  vertex.x = width() / 2 + Math.cos(angle) * (vertex.depth / rings) * (width() / 2 - 1.8 * margin);
  vertex.y = height / 2 + Math.sin(angle) * (vertex.depth / rings) * (height / 2 - margin);
  for (const child of vertex.children) {
    const share = (wedge * leaves(child)) / leaves(vertex);
    place(child, start, share, rings);
    start += share;
  }
}

/**
 * An arrow that bends to one side, clear of any that comes back.
 * @param {Vertex} from
 * @param {Vertex} to
 * @param {Api.Transfer[]} transfers
 */
function edge(from, to, transfers) {
  const bendX = (from.x + to.x) / 2 - (to.y - from.y) / 10, bendY = (from.y + to.y) / 2 + (to.x - from.x) / 10;
  const shorten = (radius + 5) / Math.hypot(to.x - bendX, to.y - bendY);
  const count = transfers.reduce((sum, transfer) => sum + transfer.count, 0);
  return svg("path", {
    class: from.depth && to.depth ? "edge far" : "edge", "marker-end": "url(#arrow)", "stroke-width": Math.min(1.5 + Math.log2(count) / 2, 4),
    "stroke-dasharray": transfers.every(({ pending }) => pending) && "5 5",
    d: `M${from.x},${from.y} Q${bendX},${bendY} ${to.x - (to.x - bendX) * shorten},${to.y - (to.y - bendY) * shorten}`,
  }, svg("title", {}, [`${from.account} → ${to.account}`, ...transfers.map((t) => `${amount(t.amount)} ${assetName(t.asset)} by ${t.via}${t.pending ? ", pending" : ""}`)].join("\n")));
}

/** @param {Vertex} vertex */
function node({ account, depth, x, y }) {
  const [kind, id] = split(account);
  const letters = [...id];
  return svg("a", { href: link(kind, { id }), class: depth === 0 ? "tone1" : kind === "guild" ? "tone2" : "tone0" },
    svg("title", {}, account),
    svg("circle", { cx: x, cy: y, r: depth === 0 ? radius + 3 : radius }),
    svg("text", { x, y: y < height / 2 ? y - 13 : y + 22, "text-anchor": "middle" }, letters.length > longestLabel ? `${letters.slice(0, longestLabel).join("")}…` : id));
}

/**
 * @param {string} root
 * @param {Api.Transfer[]} transfers
 */
export function transferGraph(root, transfers) {
  const vertices = spanningTree(root, transfers);
  const all = [...vertices.values()];
  if (all[0]) place(all[0], width() < height ? -Math.PI / 2 : -Math.PI, 2 * Math.PI, Math.max(1, ...all.map(({ depth }) => depth)));
  const pairs = Map.groupBy(transfers, ({ from, to }) => JSON.stringify([from, to]));
  return svg("svg", { class: "graph", viewBox: `0 0 ${width()} ${height}`, "aria-label": "Transfer graph" },
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 6, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
      svg("path", { d: "M0,0 L8,4 L0,8z" })),
    [...pairs.values()].map((between) => {
      const from = vertices.get(between[0]?.from ?? ""), to = vertices.get(between[0]?.to ?? "");
      return from && to && from !== to && edge(from, to, between);
    }),
    all.map(node));
}
