import { Logger, run } from "graphile-worker";
import pg from "pg";

/**
 * With the batching and the pool of https://worker.graphile.org/docs/performance. It deletes a finished job, so it
 * does less than the others: a key stops a duplicate only until then.
 */
export async function start({ database, concurrency }, callback) {
  const runner = await run({
    noHandleSignals: true,
    logger: new Logger(() => (level, message) => level === "error" && console.error(message)),
    taskList: { delivery: callback },
    preset: {
      worker: {
        connectionString: database,
        concurrentJobs: concurrency,
        maxPoolSize: 25,
        localQueue: { size: 500 },
        completeJobBatchDelay: 0,
        failJobBatchDelay: 0,
      },
    },
  });
  const observer = new pg.Client(database);
  await observer.connect();

  return {
    accept: (payload) =>
      runner.addJob("delivery", payload, {
        jobKey: payload.task.idempotencyKey || payload.task.id,
        jobKeyMode: "unsafe_dedupe",
      }),
    hasWork: async () => (await observer.query("SELECT FROM graphile_worker.jobs LIMIT 1")).rowCount > 0,
    close: () => Promise.all([runner.stop(), observer.end()]),
  };
}
