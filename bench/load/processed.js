import { flood } from "./wrk.js";

/**
 * Floods a server and waits until it has processed the lot, so that a backlog earns nothing. Resolves with the
 * deliveries a second, having checked that each acknowledged one reached the callback and is marked as done.
 */
export async function processedPerSecond(server, load) {
  const before = await server.call("drain", 0);
  const { acknowledged, seconds } = await flood(server, load);
  const after = await server.call("drain", before.callbacks + acknowledged);

  const callbacks = after.callbacks - before.callbacks;
  // wrk leaves without the answer to each connection's last request. Those, from this run or the last, may be stored.
  if (callbacks > acknowledged + 2 * (load.connections ?? 64)) {
    throw new Error(`${server.name} ran ${callbacks} callbacks for ${acknowledged} deliveries.`);
  }
  return acknowledged / (seconds + after.waitedMs / 1000);
}

/** Stores and processes `count` deliveries, with connections enough for large commits. */
export async function fill(server, { bytes, count, keys }) {
  console.error(`Filling a store with ${count} deliveries of ${bytes} bytes`);
  await processedPerSecond(server, { bytes, count, keys, connections: Math.min(count, 512) });
}
