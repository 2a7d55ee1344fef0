import { CONCURRENCY } from "../contenders/catalog.js";
import { chosenStores, scaled } from "../flags.js";
import { KB } from "../load/bodies.js";
import { flood } from "../load/wrk.js";
import { STORE_LABELS } from "../report/labels.js";
import { atLeast, kilobytes, printTable, times, whole } from "../report/table.js";
import { startServer } from "../server/start.js";
import { newDatabase } from "../support/databases.js";
import { scoped } from "../support/scope.js";
import { interleaved } from "../support/statistics.js";

const BACKLOGS = [
  { bytes: KB, count: scaled(40_000) },
  { bytes: 20 * KB, count: scaled(20_000) },
];

export async function run() {
  const cases = chosenStores().flatMap((store) => BACKLOGS.map((backlog) => ({ store, ...backlog })));
  const medians = await interleaved(cases, (one) => scoped(() => receiveThenDrain(one)));
  const rows = cases.map(({ store, bytes, count }, index) => {
    const { received, drained } = medians[index];
    const ratio = drained / received;
    const backlog = `${whole(count)} of ${kilobytes(bytes)}`;
    return [STORE_LABELS[store], backlog, whole(received), whole(drained), times(ratio), atLeast(ratio, 1, times)];
  });
  const header = ["Store", "Backlog", "Received per second", "Drained per second", "Ratio", "Target"];
  printTable(`Draining a backlog with \`concurrency: ${CONCURRENCY}\``, header, rows);
}

/** A process with no callbacks takes the backlog in, and a new one works it off. */
async function receiveThenDrain({ store, bytes, count }) {
  const name = `drain ${store} ${kilobytes(bytes)}`;
  console.error(name);
  const database = await newDatabase(store);
  const receiver = await startServer({ name: `${name} receiver`, database, receiveOnly: true });
  const { seconds } = await flood(receiver, { bytes, count });
  await receiver.stop();

  const worker = await startServer({ name: `${name} worker`, database, concurrency: CONCURRENCY });
  const { callbacks, ranMeanwhile, waitedMs } = await worker.call("drain", count);
  if (callbacks !== count) throw new Error(`${name} ran ${callbacks} callbacks for ${count} deliveries.`);
  return { received: count / seconds, drained: (ranMeanwhile * 1000) / waitedMs };
}
