import { setTimeout } from "node:timers/promises";
import PgBoss from "pg-boss";

const QUEUE = "deliveries";
const WORKERS = 10;
/** The shortest that pg-boss allows. */
const POLL_MS = 500;

/** pg-boss gets its throughput from fetching and completing in batches, so these are larger than any backlog. */
export async function start({ database }, callback) {
  const boss = new PgBoss({ connectionString: database, max: 25, schedule: false, supervise: false });
  boss.on("error", console.error);
  await boss.start();
  await boss.createQueue(QUEUE);
  const options = { batchSize: 1000, pollingIntervalSeconds: POLL_MS / 1000, priority: false };
  for (let worker = 0; worker < WORKERS; worker++) {
    await boss.work(QUEUE, options, (jobs) => Promise.all(jobs.map((job) => callback(job.data))).then(() => {}));
    // Out of step, the workers leave no long gap between polls.
    await setTimeout(POLL_MS / WORKERS);
  }

  return {
    // The keys are UUIDs, so the primary key can stop duplicates, with no further index.
    accept: (payload) => boss.send(QUEUE, payload, { id: payload.task.idempotencyKey || payload.task.id }),
    hasWork: async () => (await boss.getQueueSize(QUEUE, { before: "completed" })) > 0,
    close: () => boss.stop({ graceful: false }),
  };
}
