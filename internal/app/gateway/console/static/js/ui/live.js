// Content that reloads, under a bar that says whether it is doing so.
import { h } from "./dom.js";
import { clock } from "./format.js";
import { later } from "./parts.js";

/** @import { Content } from "./dom.js" */

const interval = 10_000;

/** @param {Element} element */
const loading = (element) => element.querySelector("[aria-busy]") !== null;

/**
 * Like later, but loads again every few seconds while it is on the page. The new content is
 * completed out of sight. Pointing at a chart holds it back, and using the content pauses it.
 * @param {() => Promise<Content>} load
 */
export function live(load) {
  const holder = h("div", { class: "stack" }, later(load));
  const status = h("b", { role: "status" }), age = h("span", { class: "muted" }), toggle = h("button", { type: "button" });
  const bar = h("div", { class: "live" }, status, age, toggle);
  let next = h("div"), nextAt = 0, shownAt = Date.now(), paused = false, pointing = false;

  const update = () => {
    if (!paused && !pointing && next.firstChild && !loading(next)) {
      holder.replaceChildren(...next.childNodes);
      shownAt = nextAt;
    }
    const text = paused ? "Paused" : pointing ? "Paused while you point" : "Live";
    if (status.textContent !== text) status.textContent = text;
    age.textContent = `loaded at ${clock(shownAt)}`;
    toggle.textContent = paused ? "Resume" : "Pause";
    bar.classList.toggle("paused", paused || pointing);
  };
  const progress = new MutationObserver(update);
  const reload = () => {
    [next, nextAt] = [h("div", {}, later(load)), Date.now()];
    progress.observe(next, { childList: true, subtree: true });
  };
  const timer = setInterval(() => {
    if (!holder.isConnected) clearInterval(timer);
    else if (!paused && !pointing && !document.hidden && !loading(holder) && !loading(next)) reload();
  }, interval);

  toggle.addEventListener("click", () => {
    paused = !paused;
    if (!paused) reload();
    update();
  });
  holder.addEventListener("focusin", () => {
    paused = true;
    update();
  });
  for (const type of ["pointerover", "pointerleave"]) {
    holder.addEventListener(type, ({ target }) => {
      pointing = target instanceof Element && target.closest(".chart") !== null;
      update();
    });
  }
  update();
  return h("div", { class: "stack" }, bar, holder);
}
