// Draws the top bar and the page that the address names.
import { economyPage } from "./pages/economy.js";
import { mailPage, orderPage, tradePage } from "./pages/escrows.js";
import { findPage } from "./pages/find.js";
import { gamePage } from "./pages/game.js";
import { guildPage } from "./pages/guild.js";
import { findForm, homePage } from "./pages/home.js";
import { instancePage } from "./pages/instance.js";
import { jobPage } from "./pages/job.js";
import { marketPage } from "./pages/market.js";
import { pipelinePage } from "./pages/pipeline.js";
import { playerPage } from "./pages/player.js";
import { signInPage } from "./pages/signin.js";
import { staffPage } from "./pages/staff.js";
import { transfersPage } from "./pages/transfers.js";
import { current, link, refresh } from "./route.js";
import { establish, language, session, setLanguage, signOut } from "./session.js";
import { h, nodes } from "./ui/dom.js";
import { freshnessBar } from "./ui/freshness.js";
import { catalog, loadNames } from "./ui/names.js";
import { empty, later } from "./ui/parts.js";

/** @import { Content } from "./ui/dom.js" */

/** @type {Map<string, (params: Record<string, string>) => Content | Promise<Content>>} */
const pages = new Map(Object.entries({
  "": homePage, find: findPage, player: playerPage, instance: instancePage, guild: guildPage,
  mail: mailPage, trade: tradePage, order: orderPage,
  market: marketPage, transfers: transfersPage, economy: economyPage, pipeline: pipelinePage,
  staff: staffPage, job: jobPage, game: gamePage,
}));

const sections = Object.entries({ "": "Players", transfers: "Transfers", market: "Market", economy: "Economy", game: "Game", pipeline: "Pipeline", staff: "Staff" });

/** Names are fetched again once they are this old, in ms, so that a patch shows without a reload. */
const namesLifetime = 60_000;
let namesLoadedAt = 0;

function languageChoice() {
  const chosen = catalog.languages.find((tag) => tag === language()) ?? catalog.languages.find((tag) => language().startsWith(tag));
  const select = h("select", { "aria-label": "Language of names" },
    catalog.languages.map((tag) => h("option", { selected: tag === chosen }, tag)));
  select.addEventListener("change", () => {
    setLanguage(select.value);
    namesLoadedAt = 0;
    refresh();
  });
  return catalog.languages.length > 1 && select;
}

function drawTop() {
  const { page } = current();
  const section = page === "player" ? "" : page;
  const leave = h("button", { type: "button" }, "Sign out");
  leave.addEventListener("click", signOut);
  const who = session?.name && h("span", { class: "who" }, session.name, h("small", {}, session.roles?.join(", ")));
  document.getElementById("top")?.replaceChildren(...nodes(
    h("a", { class: "brand", href: link("") }, h("img", { src: "logo.svg", alt: "" }), "Satchel"),
    session?.signedIn && [
      h("nav", {}, sections.map(([name, label]) => h("a", { href: link(name), "aria-current": name === section && "page" }, label))),
      h("div", { class: "tools" }, page !== "" && findForm(), languageChoice(), who, leave),
    ]));
}

/** @returns {Promise<Content>} */
async function content() {
  document.title = "Satchel";
  const { signedIn, loginUrl } = await establish();
  drawTop();
  if (!signedIn) {
    namesLoadedAt = 0;
    return signInPage(loginUrl);
  }
  const { page, params } = current();
  // The pipeline needs no names, and must open while the database is down.
  if (page !== "pipeline" && Date.now() - namesLoadedAt > namesLifetime) {
    await loadNames();
    namesLoadedAt = Date.now();
    drawTop();
  }
  return (await pages.get(page)?.(params)) ?? empty("There is no such page", "Check the link, or start from the bar above.");
}

function draw() {
  drawTop();
  // Each drawing has a holder of its own, so a slow page cannot land on top of a later one.
  document.getElementById("page")?.replaceChildren(freshnessBar(), h("div", { class: "stack" }, later(content)));
}

addEventListener("hashchange", draw);
// The browser may freeze the page for its back button, and would show it again after a sign-out.
addEventListener("pagehide", () => {
  document.title = "Satchel";
  for (const id of ["top", "page"]) document.getElementById(id)?.replaceChildren();
});
draw();
