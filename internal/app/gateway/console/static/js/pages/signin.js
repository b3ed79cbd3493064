import { refusal } from "../api.js";
import { refresh } from "../route.js";
import { signIn } from "../session.js";
import { h } from "../ui/dom.js";

/** The address stays as it is, so a shared link opens once its reader has signed in. */
export function signInPage() {
  const input = h("input", { type: "password", name: "token", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "current-password", "aria-label": "Read token", placeholder: "Read token" });
  const form = h("form", { class: "card narrow stack" },
    h("h1", {}, "Sign in"),
    h("p", { class: "muted" }, "Paste one of this gateway's read tokens. It is kept in this browser until you sign out."),
    refusal && h("p", { class: "loss", role: "alert" }, refusal),
    input,
    h("button", { class: "primary" }, "Sign in"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    signIn(input.value.trim());
    refresh();
  });
  return form;
}
