// Who is at the console, and the language of item names. A person's sign-in is a cookie that scripts
// cannot read; a token is kept here.
import { refresh } from "./route.js";

const tokenKey = "satchel.token";
const usedKey = "satchel.usedTokens";
const signedOutKey = "satchel.signedOutAt";
const languageKey = "satchel.language";

const refusals = new Map(Object.entries({
  roles: "Your account has no role in Satchel. Ask an administrator for one.",
  denied: "The identity provider did not sign you in.",
  stale: "That sign-in took too long, or began in another browser. Try again.",
  provider: "The identity provider could not be used. The gateway's log has the cause.",
  database: "The sign-in could not be stored. The gateway's log has the cause.",
}));

/** @type {Api.Session | undefined} what the gateway last said, until there is cause to ask again */
export let session;

/** Why the last sign-in failed or ended, for the sign-in page to show. */
export let refusal = "";

/** @type {Promise<Api.Session> | undefined} */
let asking;
let expiry = 0;

/** @returns {Record<string, string>} */
export function credentials(token = localStorage.getItem(tokenKey)) {
  return token === null ? {} : { Authorization: `Bearer ${token}` };
}

/**
 * @param {string | null} token
 * @returns {Promise<Api.Session>}
 */
async function describe(token) {
  if (token !== null && !/^[!-~]+$/.test(token)) return { signedIn: false, problem: "This is not a token. Check that it was copied whole." };
  const response = await fetch("../auth/session", { headers: credentials(token) }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (!response?.ok || !answer) throw new Error(answer?.detail ?? "The gateway did not answer. Check that it is running.");
  return answer;
}

/**
 * Keeps a token if the gateway accepts it. A link stays in the browser's history, so it serves only
 * for a token that this browser has never held.
 * @param {string} token
 * @param {boolean} fromLink
 */
async function adopt(token, fromLink) {
  const { signedIn, problem = "", fingerprint = "" } = await describe(token);
  const used = localStorage.getItem(usedKey)?.split(" ") ?? [];
  if (!signedIn) refusal = problem;
  else if (fromLink && used.includes(fingerprint)) refusal = "This link has been used. Sign in again.";
  else localStorage.setItem(tokenKey, token);
}

/**
 * @param {string} [linked] the token of the link that was followed, as it stood there
 * @returns {Promise<Api.Session>}
 */
async function ask(linked) {
  // A stray % stays as it is, and is refused like any other slip.
  if (linked !== undefined) await adopt(linked.replace(/%[2-7][\da-f]/gi, decodeURIComponent), true);
  const answer = await describe(localStorage.getItem(tokenKey));
  if (answer.problem) {
    refusal = answer.problem;
    localStorage.removeItem(tokenKey);
    return ask();
  }
  if (answer.signedIn) refusal = "";
  const used = localStorage.getItem(usedKey)?.split(" ") ?? [];
  if (answer.fingerprint && !used.includes(answer.fingerprint)) localStorage.setItem(usedKey, [...used, answer.fingerprint].join(" "));
  return answer;
}

/**
 * Finds out who is signed in. It takes "#token=…" and "#refused=…" out of the address and the back button.
 * @returns {Promise<Api.Session>}
 */
export async function establish() {
  const [, kind, value] = /^#(token|refused)=(.*)$/.exec(location.hash) ?? [];
  if (kind) history.replaceState(null, "", "#/");
  if (kind === "refused") refusal = refusals.get(value ?? "") ?? "";
  if (kind === "token") asking = ask(value);
  const question = (asking ??= ask());
  const answer = await question.catch((/** @type {unknown} */ error) => {
    asking = undefined;
    throw error;
  });
  // A sign-out came in between.
  if (question !== asking) return establish();
  if (answer !== session) {
    clearTimeout(expiry);
    const longestTimer = 2 ** 31 - 1;
    if (answer.secondsLeft) expiry = setTimeout(forget, Math.min(answer.secondsLeft * 1000, longestTimer), "Your sign-in has expired.");
  }
  return (session = answer);
}

/**
 * Takes everything off the page, and asks again who is signed in.
 * @param {string} why
 * @param {Promise<unknown>} after
 */
export function forget(why = "", after = Promise.resolve()) {
  [session, refusal] = [undefined, why];
  asking = after.then(() => ask());
  sessionStorage.clear();
  refresh();
}

/** @param {string} token */
export function signIn(token) {
  forget("", adopt(token, false));
}

export function signOut() {
  const headers = credentials();
  localStorage.removeItem(tokenKey);
  forget("", fetch("../auth/logout", { method: "POST", headers, keepalive: true }).catch(() => undefined).then((response) => {
    localStorage.setItem(signedOutKey, String(Date.now()));
    if (!response?.ok) throw new Error("The gateway could not end your sign-in, which may still work. Try again, and sign out once more.");
  }));
}

/**
 * Whether a person is signed in who may act in one of the roles. The gateway has the last word.
 * @param {Api.Role[]} roles
 */
export function hasRole(...roles) {
  return session?.roles?.some((role) => role === "admin" || roles.includes(role) || roles.includes("viewer")) ?? false;
}

addEventListener("storage", ({ key }) => {
  if (key === null || key === tokenKey || key === signedOutKey) forget();
});
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) forget();
});

export function language() {
  return localStorage.getItem(languageKey) ?? navigator.language;
}

/** @param {string} tag */
export function setLanguage(tag) {
  localStorage.setItem(languageKey, tag);
}
