// What a loot table gave, against the odds that the catalog prints.
import { get } from "../api.js";
import { coverage, periodFields, wholePeriod } from "../ui/buckets.js";
import { h } from "../ui/dom.js";
import { amount, brief, counted, percent, when } from "../ui/format.js";
import { live } from "../ui/live.js";
import { catalog, goodsList } from "../ui/names.js";
import { badge, card, empty, emptyView, exportButton, filters, heading, later, table } from "../ui/parts.js";

/** @import { Period } from "../ui/buckets.js" */

/** Standard deviations that hold 99.9% of outcomes. At 95%, one fair prize in twenty would be flagged. */
const deviations = 3.29;
/** Below this many wins, seen or expected, the interval is not to be trusted. */
const fewestWins = 10;

/**
 * Wilson's interval: the true rates that could well have given these wins.
 * @param {Api.Prize} prize
 * @param {number} draws
 * @returns {[number, number]}
 */
function plausible({ rate }, draws) {
  const k = deviations ** 2 / draws;
  // A nested table may be won more than once a draw. Its wins then vary as a count does, not as a share.
  const [variance, scale] = rate > 1 ? [rate, 1] : [rate * (1 - rate), 1 + k];
  const spread = Math.sqrt(k * variance + k ** 2 / 4);
  return [Math.max(0, rate + k / 2 - spread) / scale, (rate + k / 2 + spread) / scale];
}

/**
 * @param {Api.Prize} prize
 * @param {number} draws
 */
export function verdict(prize, draws) {
  if (!prize.odds) return undefined;
  const least = Math.min(prize.odds.base, prize.odds.withPity), most = Math.max(prize.odds.base, prize.odds.withPity);
  if (Math.max(prize.wins, least * draws) < fewestWins) return badge("too few draws to tell");
  const [low, high] = plausible(prize, draws), rounding = 1e-9;
  if (low > most + rounding) return badge("above its odds", "bad");
  return high < least - rounding ? badge("below its odds", "bad") : badge("fits its odds", "good");
}

/** @param {Api.Prize} prize */
function prizeName({ table: lootId, entry, odds }) {
  return [
    odds?.gives && goodsList(odds.gives), odds?.loot && h("div", {}, `opens ${odds.loot}`), odds && !odds.gives && !odds.loot && h("div", {}, "nothing"),
    h("div", { class: "muted small" }, `${lootId}, entry ${entry}`),
  ];
}

/** @param {Api.Draws} report */
function prizeTable({ draws, prizes }) {
  return table(prizes, [
    ["Prize", prizeName],
    ["Wins", ({ wins, byPity }) => [amount(wins), byPity > 0 && h("div", { class: "muted small" }, `${amount(byPity)} with pity's help`)], "number"],
    ["Observed", (prize) => [h("b", {}, percent(prize.rate)), h("div", { class: "muted small" }, plausible(prize, draws).map((rate) => percent(rate, 3)).join(" to "))], "number"],
    ["Printed", ({ odds }) => odds && percent(odds.base), "number"],
    ["Printed with pity", ({ odds }) => odds && percent(odds.withPity), "number"],
    ["Verdict", (prize) => verdict(prize, draws)],
  ]);
}

/**
 * @param {string} lootId
 * @param {Period} period
 */
async function comparison(lootId, period) {
  const selection = { lootId, ...period.whole };
  const { items } = await get("economy/draws", selection);
  if (!items.length) return [coverage(period), h("div", { class: "card" }, emptyView("Nobody opened this table in this period", "A table that another opens is counted under that one."))];
  return [
    coverage(period),
    items.map((report, i) => card(`${counted(report.draws, "draw")} under catalog ${brief(report.catalog)}`,
      [report.noOdds && h("p", { class: "padded muted" }, `The odds are not known: ${report.noOdds}.`), prizeTable(report)],
      [h("span", { class: "muted small" }, "last drawn ", when(report.last)), i === 0 && exportButton("economy/draws", selection)])),
    card("How to read this", h("div", { class: "padded prose" },
      h("p", {}, h("b", {}, "Chance. "), "Under each observed rate are the true rates that could well have given it (99.9% confidence). "
        + `A prize needs ${fewestWins} wins, seen or expected, before it is judged.`),
      h("p", {}, h("b", {}, "Pity. "), "The rate with pity is what one player gets in the long run. Players who stop early get nearer the printed rate, "
        + "so anything between the two fits. Pity that was built up before this period, on a table that shares the counter or by an import can take a fair table past both."))),
  ];
}

/**
 * @param {Record<string, string>} params
 * @param {Node} tabs
 */
export function oddsTab({ lootId, period = "30d", until }, tabs) {
  const tables = catalog.loot ?? [], chosen = lootId ?? tables[0]?.id;
  if (chosen === undefined) return [heading("Economy", "Loot odds"), tabs, h("div", { class: "card" }, empty("The catalog has no loot table"))];
  return [
    heading("Economy", `Odds of ${chosen}`,
      filters([{ name: "lootId", label: "Table", options: tables.map(({ id }) => [id, id]), fallback: chosen }, ...periodFields(period, false)])),
    tabs,
    (until ? later : live)(async () => comparison(chosen, wholePeriod(period, until))),
  ];
}
