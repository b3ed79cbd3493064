// Ids as staff pass them on: whole, and copied with a click.
import { h } from "./dom.js";

/**
 * @param {string} id
 * @param {string} what as in "request id"
 */
export function copyable(id, what = "id") {
  const text = h("code", {}, id);
  const button = h("button", { type: "button", "aria-label": `Copy ${what} ${id}`, "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(id);
      button.textContent = "Copied";
    } catch {
      // A page that came over plain HTTP has no clipboard.
      button.textContent = "Selected";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  return h("span", { class: "copyable" }, text, button);
}
