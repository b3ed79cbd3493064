import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import kafkajs from "kafkajs";

/**
 * @typedef {object} Command
 * @property {string} requestId
 * @property {string} playerId
 * @property {string} type
 * @property {object} payload
 * @property {string} [reason]
 *
 * @typedef {object} Result
 * @property {"applied" | "rejected"} status
 * @property {boolean} duplicate
 * @property {{currencies?: Record<string, number>}} [changed]
 * @property {{code: string, message: string}} [error]
 */

const namespace = process.env.SATCHEL_NAMESPACE ?? "satchel";
const kafka = new kafkajs.Kafka({
  brokers: (process.env.SATCHEL_BROKERS ?? "127.0.0.1:9092").split(","),
  logLevel: kafkajs.logLevel.NOTHING,
});

/** @returns {import("kafkajs").Producer} */
export function newProducer() {
  // DefaultPartitioner is Java's murmur2. LegacyPartitioner is not.
  return kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, allowAutoTopicCreation: false });
}

/** Sends commands and matches results to them. Any number of calls may be in flight. */
export class Satchel {
  #producer = newProducer();
  // Each process needs every result, so it has a group to itself.
  #consumer = kafka.consumer({ groupId: `game-${randomUUID()}`, allowAutoTopicCreation: false, maxWaitTimeInMs: 500 });
  /** @type {Map<string, (result: Result) => void>} */
  #waiting = new Map();

  /** @returns {Promise<void>} */
  async connect() {
    // Fix the starting offsets before anything is sent, or a quick result could be missed.
    const topic = `${namespace}.results`;
    const admin = kafka.admin();
    const ends = await admin.fetchTopicOffsets(topic).finally(() => admin.disconnect());

    await this.#producer.connect();
    await this.#consumer.subscribe({ topic });
    const running = this.#consumer.run({
      autoCommit: false,
      eachMessage: async ({ message }) => {
        const answer = this.#waiting.get(String(message.headers?.["satchel-correlation"]));
        answer?.(JSON.parse(String(message.value)));
      },
    });
    for (const { partition, offset } of ends) {
      this.#consumer.seek({ topic, partition, offset });
    }
    await running;
  }

  /**
   * Returns the command's result. Resending is safe, since the request id stays the same.
   * @param {Command} command
   * @returns {Promise<Result>}
   */
  async do(command) {
    const correlation = randomUUID();
    /** @type {Promise<Result>} */
    const answered = new Promise((resolve) => this.#waiting.set(correlation, resolve));
    const message = { key: command.playerId, value: JSON.stringify(command), headers: { "satchel-correlation": correlation } };
    try {
      for (const waitSeconds of [2, 4, 8, 16]) {
        await this.#producer.send({ topic: `${namespace}.commands`, messages: [message] });
        const result = await Promise.race([answered, setTimeout(waitSeconds * 1000, null, { ref: false })]);
        if (result) return result;
      }
      throw new Error(`the outcome is unknown: retry with request id ${command.requestId}`);
    } finally {
      this.#waiting.delete(correlation);
    }
  }

  /** @returns {Promise<void>} */
  async close() {
    await Promise.all([this.#producer.disconnect(), this.#consumer.disconnect()]);
  }
}
