// Calls the gateway that served this page.
import { query } from "./route.js";
import { credentials, forget } from "./session.js";
import { noteFreshness } from "./ui/freshness.js";

/** @import { Params } from "./route.js" */

/** A call that failed. Its status is 0 if the gateway did not answer. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} route a path below /v1, in which each {name} is filled from params
 * @param {Params} params
 * @param {object} [body] makes it a POST
 */
async function call(route, params, body) {
  const rest = { ...params };
  const path = route.replace(/\{(\w+)\}/g, (_, /** @type {string} */ name) => {
    const id = String(params[name] ?? "");
    // A URL cannot hold these as a segment, so they travel in the query.
    if ([".", "..", "/", ""].includes(id)) return "-";
    rest[name] = undefined;
    return encodeURIComponent(id);
  });
  const request = body
    ? { method: "POST", headers: { ...credentials(), "Content-Type": "application/json" }, body: JSON.stringify(body) }
    : { headers: credentials() };
  const response = await fetch(`../v1/${path}${query(rest)}`, request).catch(() => {
    throw new ApiError(0, "The gateway did not answer. Check that it is running.");
  });
  noteFreshness(response);
  if (response.ok) return response;

  // A proxy in between may answer with something other than a problem document.
  /** @type {Api.Problem} */
  const problem = await response.json().catch(() => ({ detail: `The gateway answered ${response.status}.` }));
  if (response.status === 401) forget("Your sign-in has ended.");
  const causes = problem.errors?.map((cause) => `${cause.location}: ${cause.message}`).join("; ");
  throw new ApiError(response.status, causes || problem.detail);
}

/**
 * @template {keyof Api.Routes} Route
 * @param {Route} route
 * @param {Params} params
 * @returns {Promise<Api.Routes[Route]>}
 */
export async function get(route, params = {}) {
  return (await call(route, params)).json();
}

/**
 * @template {keyof Api.Posts} Route
 * @param {Route} route
 * @param {Params} params
 * @param {object} body
 * @returns {Promise<Api.Posts[Route]>}
 */
export async function post(route, params, body = {}) {
  return (await call(route, params, body)).json();
}

/**
 * Saves a route's CSV export. A plain link could not carry the token.
 * @param {keyof Api.Routes} route
 * @param {Params} params
 */
export async function download(route, params) {
  await save(await call(`${route}.csv`, params));
}

/** @param {string} jobId */
export async function downloadJobFile(jobId) {
  await save(await call("jobs/{jobId}/file", { jobId }, {}));
}

/** @param {Response} response */
async function save(response) {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(await response.blob());
  anchor.download = response.headers.get("Content-Disposition")?.split('"')[1] ?? "";
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}
