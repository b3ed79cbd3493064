// How far behind the processors and views are, and what could not be answered.
import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { badge, card, empty, filters, heading, later, stats, table } from "../ui/parts.js";

/** @param {Api.Partition} partition */
function health({ stuck, replaying, lag }) {
  if (stuck) return [badge("stuck", "bad"), ` ${stuck}`];
  if (replaying) return badge("replaying", "warn");
  return lag ? badge("commands waiting") : badge("current", "good");
}

/** @param {Api.Partition[]} partitions */
function summary(partitions) {
  /** @param {(partition: Api.Partition) => number} count */
  const total = (count) => amount(partitions.reduce((sum, partition) => sum + count(partition), 0));
  return stats([
    ["Commands waiting", total(({ lag }) => lag)],
    ["Events in the ledger", total(({ position }) => position)],
    ["Events to publish", total(({ unpublished }) => unpublished)],
    ["Partitions stopped", total(({ stuck, replaying }) => Number(Boolean(stuck) || replaying))],
  ]);
}

/** @param {Api.Partition[]} partitions */
function partitionTable(partitions) {
  const worstFirst = partitions.toSorted((a, b) => Number(Boolean(b.stuck)) - Number(Boolean(a.stuck)) || b.lag - a.lag);
  return table(worstFirst, [
    ["Partition", ({ partition }) => String(partition)],
    ["State", health],
    ["Lag", ({ lag }) => amount(lag), "number"],
    ["Offset", ({ offset }) => amount(offset), "number"],
    ["To publish", ({ unpublished }) => amount(unpublished), "number"],
  ]);
}

async function viewTable() {
  const { items } = await get("views");
  if (!items.length) return empty("No view has been built", "Start a projector.");
  return table(items, [
    ["View", ({ view }) => view],
    ["State", ({ state, problem }) => (problem ? [badge("stopped", "bad"), ` ${problem}`] : badge(state, state === "serving" ? "good" : "warn"))],
    ["Lag", ({ lag }) => amount(lag), "number"],
    ["Applied", ({ applied }) => amount(applied), "number"],
  ]);
}

async function deadLetters() {
  const { items, total } = await get("dead-letters");
  if (!items.length) return empty("No dead letters", "Every record had a playerId and a requestId to answer to.");
  const letters = table(items, [
    ["Origin", ({ time, topic, partition, offset }) => [when(time), h("div", { class: "muted small", title: topic }, `partition ${partition}, offset ${offset}`)]],
    ["Cause", ({ cause, key, value, size }) => [cause, h("details", {},
      h("summary", { class: "muted small" }, `${amount(size)} bytes`),
      key && h("p", {}, "key ", h("code", {}, key)),
      h("code", {}, value))]],
  ]);
  return [letters, total > items.length && h("p", { class: "more muted" }, `The latest ${items.length} of ${amount(total)}`)];
}

export function pipelinePage() {
  const partitions = get("partitions").then(({ items }) => items);
  return [
    heading("Pipeline", "Lag and dead letters", filters([])),
    later(() => partitions.then(summary, () => undefined)),
    h("div", { class: "pair" },
      card("Partitions", later(() => partitions.then(partitionTable))),
      h("div", { class: "stack" }, card("Views", later(viewTable)), card("Dead letters", later(deadLetters)))),
  ];
}
