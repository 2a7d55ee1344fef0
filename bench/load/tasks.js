import { randomUUID } from "node:crypto";

/** Tracks `count` new tasks, in batches of `batchSize`. Resolves with their keys in order, and the last batch's id. */
export async function trackTasks(server, count, batchSize) {
  const keys = Array.from({ length: count }, () => randomUUID());
  let batchId;
  for (let first = 0; first < count; first += batchSize) {
    const tasks = keys
      .slice(first, first + batchSize)
      .map((idempotencyKey, index) => ({ idempotencyKey, context: { customer: "acme", promptId: index } }));
    ({ batchId } = (await server.call("time", "track", tasks)).result);
  }
  return { keys, batchId };
}
