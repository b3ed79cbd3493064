// Says how fresh the page is, from the headers that every answer of a view carries.
import { link } from "../route.js";
import { h, nodes } from "./dom.js";
import { amount, when } from "./format.js";

/** A projector that keeps up trails a busy game by less than this, in ms. */
const usualLag = 2000;

/** @type {Map<string, {behind: number, asOf: string, lag: number}>} the last answer of each route that this page has read */
const answers = new Map();

const bar = h("p", { class: "freshness", role: "status" });

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${amount(Math.round(seconds / 3600))} h`;
}

function stalest() {
  return [...answers.values()].sort((a, b) => Math.sign(b.behind) - Math.sign(a.behind) || Date.parse(a.asOf) - Date.parse(b.asOf)).at(0);
}

/** Whether anything that the page has read lacks an event. */
export function isBehind() {
  return Boolean(stalest()?.behind);
}

function draw() {
  const answer = stalest();
  bar.className = isBehind() && Number(answer?.lag) > usualLag ? "freshness callout warn" : "freshness";
  bar.replaceChildren(...nodes(answer && (answer.behind
    ? [
      h("b", {}, `This page is ${amount(answer.behind)} ${answer.behind === 1 ? "event" : "events"} behind`),
      ". It may lack what happened since ", when(answer.asOf), answer.lag > usualLag && `, ${duration(answer.lag)} before it loaded`, ". ",
      h("a", { href: link("pipeline") }, "See why"),
    ]
    : ["Up to date at ", when(answer.asOf)])));
}

/** @param {Response} response */
export function noteFreshness({ headers, url }) {
  const asOf = headers.get("Satchel-View-As-Of");
  if (!asOf) return;
  // The gateway's clock is used, since the browser's may be wrong.
  const lag = Date.parse(headers.get("Date") ?? asOf) - Date.parse(asOf);
  const { pathname, searchParams } = new URL(url);
  // A later page of a list does not make the rows above it any fresher.
  if (searchParams.has("cursor") && answers.has(pathname)) return;
  answers.set(pathname, { behind: Number(headers.get("Satchel-View-Behind")), asOf, lag });
  draw();
}

/** Starts a page, which has read nothing yet. */
export function freshnessBar() {
  answers.clear();
  draw();
  return bar;
}
