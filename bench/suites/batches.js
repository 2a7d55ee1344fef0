import { startProvider } from "../../dist/testing.js";
import { CONCURRENCY } from "../contenders/catalog.js";
import { chosenStores, flags, scaled } from "../flags.js";
import { KB, TASK_TYPES } from "../load/bodies.js";
import { processedPerSecond } from "../load/processed.js";
import { proseWriter } from "../load/prose.js";
import { trackTasks } from "../load/tasks.js";
import { STORE_LABELS } from "../report/labels.js";
import { atMost, microseconds, milliseconds, printTable, times, whole } from "../report/table.js";
import { startServer } from "../server/start.js";
import { newDatabase } from "../support/databases.js";
import { defer, scoped } from "../support/scope.js";
import { interleaved } from "../support/statistics.js";

const SUBMITTED = scaled(10_000);
const MEMBERS = scaled(100_000);
const SMALL_BATCH = 100;
/** What still counts as the same cost. */
const TOLERANCE = 1.2;

export async function run() {
  const rows = [];
  for (const store of chosenStores()) {
    const [{ ms }] = await interleaved([store], () => scoped(() => submit(store)));
    const [untracked, small, large] = await scoped(() => settle(store));
    const ratio = large.ms / small.ms;
    const row = (work, figure, target) => rows.push([STORE_LABELS[store], work, figure, target]);
    row(`\`submit\` of ${whole(SUBMITTED)} tasks`, milliseconds(ms), atMost(ms, 1000, milliseconds));
    row("A 1 KB delivery, stored and processed: untracked", microseconds(untracked.ms));
    row(`A member of a batch of ${SMALL_BATCH}`, microseconds(small.ms));
    row(`A member of a batch of ${whole(MEMBERS)}`, microseconds(large.ms));
    row("The large batch's to the small one's", times(ratio), atMost(ratio, TOLERANCE, times));
  }
  printTable("Batches", ["Store", "Work", "Time", "Target"], rows);
}

async function submit(store) {
  const simulator = await startProvider();
  defer(() => simulator.close());
  const provider = { apiKey: simulator.apiKey, baseUrl: simulator.baseUrl };
  const server = await startServer({ name: `submit ${store}`, database: await newDatabase(store), provider });
  const prose = proseWriter(1);
  const tasks = Array.from({ length: SUBMITTED }, (_, index) => ({
    taskType: TASK_TYPES[index % TASK_TYPES.length],
    payload: { prompt: prose.title(), country: "US" },
    context: { customer: "acme", promptId: index },
  }));
  const { ms, result } = await server.call("time", "submit", tasks);
  await server.call("time", "cancel", result.batchId);
  return { ms };
}

/** Both tracked stores hold as many members, so only the size of the batch differs. */
async function settle(store) {
  const subjects = [];
  for (const batchSize of [undefined, SMALL_BATCH, MEMBERS]) {
    const name = `settle ${store} ${batchSize ?? "untracked"}`;
    const tracked = batchSize !== undefined;
    const server = await startServer({ name, database: await newDatabase(store), concurrency: CONCURRENCY, tracked });
    subjects.push({ server, ...(await trackTasks(server, tracked ? MEMBERS : 0, batchSize)) });
  }

  // One share warms the server up, and each round takes another.
  const count = Math.floor(MEMBERS / (flags.rounds + 1));
  const deliverShare = async ({ server, keys }) => {
    console.error(server.name);
    return { ms: 1000 / (await processedPerSecond(server, { bytes: KB, count, keys: keys.splice(0, count) })) };
  };
  for (const subject of subjects) await deliverShare(subject);
  return interleaved(subjects, deliverShare);
}
