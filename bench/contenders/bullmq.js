import { Queue, Worker } from "bullmq";
import Redis from "ioredis";

const QUEUE = "deliveries";

/** Completed jobs are kept, since a job's id stops a duplicate only while the job exists. */
export async function start({ database, concurrency }, callback) {
  const connect = () => new Redis(database, { maxRetriesPerRequest: null });
  const queue = new Queue(QUEUE, { connection: connect() });
  const worker = new Worker(QUEUE, (job) => callback(job.data), { connection: connect(), concurrency });
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

  return {
    accept: (payload) => queue.add("delivery", payload, { jobId: payload.task.idempotencyKey || payload.task.id }),
    hasWork: async () => (await queue.getJobCountByTypes("waiting", "active", "delayed", "failed")) > 0,
    close: () => Promise.all([worker.close(true), queue.close()]),
  };
}
