// An app that opens an inbox and gets no traffic. It prints what that cost, as JSON.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { storeAt } from "./store-at.js";

/** About 8 s after any Node process starts, V8 compacts each heap. That happens once, and is no cost of idling. */
const SETTLE_MS = 10_000;
const [database, seconds] = process.argv.slice(2);

const start = performance.now();
const { webhookHandler } = await import("../../dist/express.js");
const option = await storeAt(database);
const importMs = performance.now() - start;
const { inbox } = webhookHandler({ database: option, onCompleted() {} });
await inbox.ready();
const startUpMs = performance.now() - start;

console.log(JSON.stringify({ importMs, startUpMs, ...(seconds && (await watchIdle(seconds * 1000))) }));
await inbox.close();

async function watchIdle(ms) {
  const countWrites = option === database ? bytesWritten : writingTransactions;
  await setTimeout(SETTLE_MS);
  const writesBefore = await countWrites();
  const cpuBefore = process.cpuUsage();
  await setTimeout(ms);
  const { user, system } = process.cpuUsage(cpuBefore);
  return { cpuShare: (user + system) / 1000 / ms, writes: (await countWrites()) - writesBefore };
}

function bytesWritten() {
  return Number(/^write_bytes: (\d+)/m.exec(readFileSync("/proc/self/io", "utf8"))[1]);
}

/** Postgres writes a little by itself, but gives out a transaction id only for a change. */
async function writingTransactions() {
  const { default: pg } = await import("pg");
  const client = new pg.Client(database);
  await client.connect();
  const { rows } = await client.query("SELECT pg_snapshot_xmax(pg_current_snapshot()) AS next");
  await client.end();
  return Number(rows[0].next);
}
