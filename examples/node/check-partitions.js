// Writes the keys of partitions.tsv to a scratch topic of 12 partitions, and checks where they go.
// Usage: node check-partitions.js VECTORS TOPIC
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { newProducer } from "./satchel.js";

const [vectors, topic] = process.argv.slice(2);
const rows = (await readFile(vectors, "utf8")).trimEnd().split("\n").slice(1);
const producer = newProducer();
await producer.connect();
try {
  for (const [key, partition] of rows.map((row) => row.split("\t"))) {
    const [written] = await producer.send({ topic, messages: [{ key, value: "" }] });
    assert.equal(written.partition, Number(partition), `${key} went to partition ${written.partition}, not ${partition}`);
  }
  console.log(`${rows.length} keys agree`);
} finally {
  await producer.disconnect();
}
