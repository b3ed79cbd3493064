// What the browser keeps between visits: the token and the language of item names.

const tokenKey = "satchel.token";
const languageKey = "satchel.language";

/** Takes the token from a "#token=…" link, and removes it from the address and the back button. */
export function adoptLinkToken() {
  const match = /^#token=(.+)$/.exec(location.hash);
  if (!match?.[1]) return;
  history.replaceState(null, "", "#/");
  signIn(decodeURIComponent(match[1]));
}

export function token() {
  return localStorage.getItem(tokenKey);
}

/** @param {string} value */
export function signIn(value) {
  localStorage.setItem(tokenKey, value);
}

export function signOut() {
  localStorage.removeItem(tokenKey);
}

export function language() {
  return localStorage.getItem(languageKey) ?? navigator.language;
}

/** @param {string} tag */
export function setLanguage(tag) {
  localStorage.setItem(languageKey, tag);
}
