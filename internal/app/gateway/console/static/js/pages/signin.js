import { query } from "../route.js";
import { refusal, signIn } from "../session.js";
import { h } from "../ui/dom.js";

/**
 * The address stays as it is, so a shared link opens once its reader has signed in.
 * @param {string} [loginUrl] set if the gateway has an identity provider
 */
export function signInPage(loginUrl) {
  const input = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password", "aria-label": "Read token", placeholder: "Read token" });
  const form = h("form", { class: "card narrow stack" },
    h("h1", {}, "Sign in"),
    refusal && h("p", { class: "loss", role: "alert" }, refusal),
    loginUrl && h("a", { class: "button primary", href: loginUrl + query({ page: location.hash.slice(1) }) }, "Sign in with your work account"),
    h("p", { class: "muted" }, `${loginUrl ? "Or, only to read, paste" : "Paste"} one of this gateway's read tokens. It is kept in this browser until you sign out.`),
    input,
    h("button", { class: loginUrl ? undefined : "primary" }, loginUrl ? "Use the token" : "Sign in"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    signIn(input.value.trim());
  });
  return form;
}
