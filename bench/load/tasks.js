import { randomUUID } from "node:crypto";

/** Tracks `count` new tasks, in batches of `batchSize`. Resolves with their keys, in order. */
export async function trackTasks(server, count, batchSize) {
  const keys = Array.from({ length: count }, () => randomUUID());
  for (let first = 0; first < count; first += batchSize) {
    const tasks = keys
      .slice(first, first + batchSize)
      .map((idempotencyKey, index) => ({ idempotencyKey, context: { customer: "acme", promptId: index } }));
    await server.call("time", "track", tasks);
  }
  return keys;
}
