// What is not running, what waits and for how long, and what could not be answered.
import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { amount, when } from "../ui/format.js";
import { duration } from "../ui/freshness.js";
import { live } from "../ui/live.js";
import { badge, card, empty, heading, later, stats, table } from "../ui/parts.js";

/** Nothing waits this long, in ms, in a pipeline that keeps up. */
const longWait = 10_000;

/**
 * @param {Api.Health} health
 * @param {Api.Wait} [wait]
 */
const age = ({ now }, wait) => (wait?.oldest ? Date.parse(now) - Date.parse(wait.oldest) : 0);

/**
 * @param {Api.Health} health
 * @param {Api.Wait | undefined} wait
 * @param {string} noun
 */
function waitText(health, wait, noun) {
  if (!wait) return "";
  if (!wait.count) return ` No ${noun} is waiting.`;
  return ` ${amount(wait.count)} ${wait.count === 1 ? `${noun} is` : `${noun}s are`} waiting${wait.oldest ? `, the oldest for ${duration(age(health, wait))}` : ""}.`;
}

/**
 * @param {Api.Health} health
 * @param {Api.Partition[]} partitions
 */
function processorFaults(health, partitions) {
  const { processors, commands, unpublished } = health;
  const waiting = waitText(health, commands, "command");
  const stopped = partitions.filter(({ stuck, replaying }) => stuck || replaying).map(({ partition }) => partition);
  return [
    processors === 0 && `No processor is running.${waiting}`,
    health.rebalancing && `The processors are sharing out the partitions, as they do when one starts or stops.${waiting}`,
    health.kafka && processors === undefined && !health.rebalancing && `The processors could not be counted: the gateway's log has the cause.${waiting}`,
    Boolean(processors) && age(health, commands) > longWait && `The processors are behind.${waiting}`,
    stopped.length > 0 && `Partitions that are stopped: ${stopped.join(", ")}.`,
    age(health, unpublished) > longWait && `Events are not being published.${waitText(health, unpublished, "event")}`,
  ];
}

/** @param {Api.Health} health */
function viewFaults(health) {
  const { database, views } = health;
  if (!views) return [database && "The views could not be checked: the gateway's log has the cause."];
  if (!views.length) return ["No projector has built a view."];
  /** @param {string} fault @param {(view: Api.ViewHealth) => boolean} has */
  const among = (fault, has) => {
    const some = views.filter(has).sort((a, b) => age(health, b.behind) - age(health, a.behind));
    return some[0] && `${fault} ${some.map(({ view }) => view).join(", ")}.${waitText(health, some[0].behind, "event")}`;
  };
  return [
    among("No projector is running for", ({ projectors }) => !projectors),
    among("The projector is not ready, and its log says why. It keeps", ({ failing }) => Boolean(failing)),
    among("The projector is behind on", ({ projectors, failing, behind }) => projectors > 0 && !failing && age(health, behind) > longWait),
  ];
}

/**
 * @param {Api.Health} health
 * @param {Api.Partition[]} partitions
 */
function verdict(health, partitions) {
  const faults = [
    !health.database && "The database is down, or the gateway cannot reach it. Nothing can be read or applied.",
    !health.kafka && "Kafka is down, or the gateway cannot reach it. No command can be sent.",
    ...processorFaults(health, partitions),
    ...viewFaults(health),
  ].filter(Boolean);
  if (!faults.length) return h("p", { class: "callout good" }, "Everything is running and keeping up.");
  return faults.map((fault) => h("p", { class: "callout bad" }, fault));
}

/** @param {Api.Health} health */
function summary(health) {
  const { processors, commands, unpublished, views } = health;
  /** @param {number | undefined} count */
  const known = (count) => (count === undefined ? "unknown" : amount(count));
  const waits = [commands, unpublished, ...(views ?? []).map(({ behind }) => behind)];
  const dated = waits.filter((wait) => wait?.oldest);
  return stats([
    ["Processors", known(processors)],
    ["Projectors", known(views && Math.max(0, ...views.map(({ projectors }) => projectors)))],
    ["Commands waiting", known(commands?.count)],
    ["Events to publish", known(unpublished?.count)],
    ["Oldest wait", dated.length ? duration(Math.max(...dated.map((wait) => age(health, wait)))) : waits.every((wait) => wait?.count === 0) ? "none" : "unknown"],
  ]);
}

/**
 * @param {Api.Health} health
 * @param {Api.Partition[]} partitions
 */
function partitionTable({ processors }, partitions) {
  if (!partitions.length) return empty("Unknown", "This needs both Kafka and the database.");
  const worstFirst = partitions.toSorted((a, b) => Number(Boolean(b.stuck)) - Number(Boolean(a.stuck)) || b.lag - a.lag);
  return table(worstFirst, [
    ["Partition", ({ partition }) => String(partition)],
    ["State", ({ stuck, replaying, lag }) => {
      if (stuck) return [badge("stuck", "bad"), ` ${stuck}`];
      if (replaying) return badge("replaying", "warn");
      if (processors === 0) return badge("no processor", "bad");
      return lag ? badge("commands waiting", "warn") : badge("nothing waiting", processors ? "good" : "");
    }],
    ["Lag", ({ lag }) => amount(lag), "number"],
    ["Offset", ({ offset }) => amount(offset), "number"],
    ["To publish", ({ unpublished }) => amount(unpublished), "number"],
  ]);
}

/** @param {Api.Health} health */
function viewTable(health) {
  if (!health.views) return empty("Unknown", "This needs the database.");
  if (!health.views.length) return empty("No view has been built", "Start a projector.");
  return table(health.views, [
    ["View", ({ view, rebuilding }) => [view, " ", rebuilding && badge("rebuilding")]],
    ["State", ({ projectors, failing, problem, behind }) => {
      if (!projectors) return badge("no projector", "bad");
      if (problem) return [badge("stopped", "bad"), ` ${problem}`];
      if (failing) return badge("not ready", "bad");
      return age(health, behind) > longWait ? badge("behind", "warn") : badge("running", "good");
    }],
    ["Lag", ({ behind }) => amount(behind.count), "number"],
    ["Oldest wait", ({ behind }) => (behind.count ? duration(age(health, behind)) : "none"), "number"],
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

async function state() {
  const health = await get("pipeline");
  const partitions = health.kafka && health.database ? (await get("partitions")).items : [];
  return [
    verdict(health, partitions),
    summary(health),
    h("div", { class: "pair" },
      card("Partitions", partitionTable(health, partitions)),
      h("div", { class: "stack" }, card("Views", viewTable(health)), card("Dead letters", health.kafka ? later(deadLetters) : empty("Unknown", "This needs Kafka.")))),
  ];
}

export function pipelinePage() {
  return [heading("Pipeline", "Lag and dead letters"), live(state)];
}
