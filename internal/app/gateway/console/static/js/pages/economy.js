// The economy's tabs.
import { link } from "../route.js";
import { h } from "../ui/dom.js";
import { empty } from "../ui/parts.js";
import { flowsTab } from "./flows.js";
import { oddsTab } from "./odds.js";
import { salesTab } from "./sales.js";

const tabs = [
  { name: "", label: "Sources and sinks", draw: flowsTab },
  { name: "sales", label: "Sales by offer", draw: salesTab },
  { name: "odds", label: "Loot odds", draw: oddsTab },
];

/** @param {Record<string, string>} params */
export function economyPage(params) {
  const { tab = "", until } = params;
  const bar = h("nav", { class: "tabs", "aria-label": "Economy" },
    tabs.map(({ name, label }) => h("a", { href: link("economy", { tab: name, until }), "aria-current": name === tab && "page" }, label)));
  return tabs.find(({ name }) => name === tab)?.draw(params, bar) ?? [bar, empty("There is no such tab")];
}
