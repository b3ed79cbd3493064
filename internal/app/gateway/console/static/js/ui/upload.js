// Files that staff send with an action.
import { h } from "./dom.js";

/** Base64 adds a third, and a request may have 8 MiB. */
const maxBytes = 6_000_000;

/** @param {string} accept */
export function fileInput(accept) {
  return h("input", { name: "file", type: "file", accept, required: true });
}

/**
 * The bytes as they were saved, in base64. The gateway works out their encoding, as `satchel` does.
 * @param {FormData} form
 * @returns {Promise<string>}
 */
export async function fileOf(form) {
  const file = /** @type {File} */ (form.get("file"));
  if (!file.size) throw new Error(`${file.name} is empty.`);
  if (file.size > maxBytes) throw new Error(`${file.name} is over 6 MB, the most that the console takes. The satchel program takes more.`);
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.addEventListener("loadend", resolve);
    reader.readAsDataURL(file);
  });
  if (reader.error) throw new Error(`${file.name} cannot be read. If it has changed since you chose it, choose it again.`);
  return String(reader.result).split(",").at(-1) ?? "";
}
