// What staff do to the whole game, a tab for each.
import { link } from "../route.js";
import { hasRole } from "../session.js";
import { h } from "../ui/dom.js";
import { loadNames } from "../ui/names.js";
import { empty, heading } from "../ui/parts.js";
import { catalogTab } from "./catalog.js";
import { clawbackTab } from "./clawback.js";
import { mailTab } from "./mailings.js";
import { switchesTab } from "./switches.js";

const tabs = [
  { name: "", label: "Switches", draw: switchesTab },
  { name: "catalog", label: "Catalog", draw: catalogTab },
  { name: "mail", label: "Mail", draw: mailTab },
  { name: "clawback", label: "Clawback", draw: clawbackTab },
];

/** @param {Record<string, string>} params */
export async function gamePage(params) {
  const tab = tabs.find(({ name }) => name === (params.tab ?? ""));
  if (!tab) return empty("There is no such tab");
  // This is where the catalog changes, so names that are a minute old will not do.
  await loadNames();
  return [
    heading("Game", tab.label, !hasRole("economy") && h("span", { class: "muted" }, "Acting here takes the economy or admin role.")),
    h("nav", { class: "tabs", "aria-label": "Game" },
      tabs.map(({ name, label }) => h("a", { href: link("game", { tab: name }), "aria-current": name === tab.name && "page" }, label))),
    await tab.draw(params),
  ];
}
