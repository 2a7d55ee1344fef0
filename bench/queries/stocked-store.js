import { failedDelivery } from "../../dist/testing.js";
import { KB } from "../load/bodies.js";
import { post } from "../load/paced.js";
import { fill } from "../load/processed.js";
import { trackTasks } from "../load/tasks.js";
import { startServer } from "../server/start.js";
import { newDatabase } from "../support/databases.js";

export const RARE_TYPE = "META_AI";
export const DEAD = 10;

const OLDEST = 100;
const PAGE = 50;

/**
 * A store of `total` deliveries, laid out to be awkward. The oldest are a few dead ones of a rare type, and then a
 * small batch; a tenth are in one batch; and the `large` newest are 20 KB. Resolves with what queries need to know.
 */
export async function stockedStore(store, { total, large }) {
  const database = await newDatabase(store);
  const server = await startServer({ name: `fill ${store}`, database, concurrency: 1000 });
  const ask = async (...call) => (await server.call("time", ...call)).result;
  const fillBatch = async (count) => {
    const { keys, batchId } = await trackTasks(server, count, count);
    await fill(server, { bytes: KB / 2, count, keys });
    return batchId;
  };

  const failures = Array.from({ length: DEAD }, () => failedDelivery({ task: { taskType: RARE_TYPE } }));
  for (const failure of failures) await post(server, JSON.stringify(failure));
  const oldBatch = await fillBatch(OLDEST);
  // Taken now, it points at the far end of the store once the rest is in.
  const { items, nextCursor: deepCursor } = await ask("list", { limit: PAGE });

  const members = Math.ceil(total / 10);
  const largeBatch = await fillBatch(members);
  const { nextCursor: deepTaskCursor } = await ask("tasks", { batchId: largeBatch, limit: members - PAGE });

  await fill(server, { bytes: KB / 2, count: total - DEAD - OLDEST - members - large });
  const largeSince = new Date().toISOString();
  await fill(server, { bytes: 20 * KB, count: large });
  const [newest] = (await ask("list", { limit: 1 })).items;
  await server.stop();

  const deadIds = failures.map(({ task }) => task.id);
  const known = { oldBatch, largeBatch, deepCursor, deepTaskCursor, largeSince, deadIds, newest, old: items[0] };
  return { store, database, total, large, ...known };
}
