// A game server in Node: it rewards a new player, who then goes shopping.
import { randomUUID } from "node:crypto";
import { Satchel } from "./satchel.js";

/**
 * @param {string} playerId
 * @param {string} type
 * @param {object} payload
 * @returns {import("./satchel.js").Command}
 */
function newCommand(playerId, type, payload) {
  return { requestId: randomUUID(), playerId, type, payload };
}

/**
 * @param {import("./satchel.js").Result} result
 * @returns {string}
 */
function describe(result) {
  return result.error?.code ?? `${result.duplicate ? "duplicate" : "applied"}, ${result.changed?.currencies?.gold} gold`;
}

const player = `node-${randomUUID()}`;
const reward = { ...newCommand(player, "grant", { currencies: { gold: 100 } }), reason: "quest:1" };
const purchase = newCommand(player, "shop.buy", { offerId: "potion", count: 2 });
const overdraft = newCommand(player, "shop.buy", { offerId: "potion", count: 50 });

const satchel = new Satchel();
try {
  await satchel.connect();
  console.log("reward:", describe(await satchel.do(reward)));
  console.log("purchase:", describe(await satchel.do(purchase)));
  console.log("same request again:", describe(await satchel.do(purchase)));
  console.log("overdraft:", describe(await satchel.do(overdraft)));
} finally {
  await satchel.close();
}
