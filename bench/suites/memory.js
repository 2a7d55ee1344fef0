import { setTimeout } from "node:timers/promises";
import { chosenStores, scaled } from "../flags.js";
import { KB } from "../load/bodies.js";
import { flood } from "../load/wrk.js";
import { STORE_LABELS } from "../report/labels.js";
import { atMost, megabytes, printTable, times, whole } from "../report/table.js";
import { startServer } from "../server/start.js";
import { newDatabase } from "../support/databases.js";
import { scoped } from "../support/scope.js";

const CALLBACK_MS = 1000;

export async function run() {
  const rows = [];
  for (const store of chosenStores()) {
    const small = await scoped(() => withBacklog(store, scaled(10_000)));
    const large = await scoped(() => withBacklog(store, scaled(100_000)));
    const growth = large.peakMb / small.peakMb;
    const cells = ({ count, waiting, peakMb }) => [
      STORE_LABELS[store],
      whole(count),
      whole(waiting),
      megabytes(peakMb),
    ];
    rows.push(
      [...cells(small), undefined, undefined, undefined],
      [...cells(large), atMost(large.peakMb, 250, megabytes), times(growth), atMost(growth, 1.2, times)],
    );
  }
  const header = ["Store", "Received", "Still waiting", "Peak resident", "Target", "To the smaller", "Target"];
  printTable("Memory with a backlog of 20 KB deliveries, and callbacks that take a second", header, rows);
}

async function withBacklog(store, count) {
  const name = `memory ${store} ${count}`;
  console.error(name);
  const server = await startServer({ name, database: await newDatabase(store), callbackMs: CALLBACK_MS });
  await server.call("startMemory");
  await flood(server, { bytes: 20 * KB, count });
  // Long enough for callbacks to end, and for others to be claimed from the whole backlog.
  await setTimeout(3 * CALLBACK_MS);
  const { peakMb } = await server.call("stopMemory");
  const { result } = await server.call("time", "stats");
  return { count, waiting: result.counts.pending, peakMb };
}
