import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { createProbes } from "./probes.js";
import { WEBHOOK_PATH } from "./route.js";

const STALL_MS = 60_000;

const settings = JSON.parse(process.argv[2]);
const probes = createProbes();
let callbacks = 0;

const { start } = await import(`../contenders/${settings.contender}.js`);
const contender = await start(settings, async ({ task }) => {
  callbacks++;
  probes.callbackStarted(task.id);
  if (settings.callbackMs) await setTimeout(settings.callbackMs);
});
const { createServer } = await import(`./${settings.framework}.js`);
const server = await createServer(contender, settings);
probes.watch(server);
await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");

const commands = { drain, ...probes.commands, ...contender.commands };
process.on("message", async ({ id, command, args }) => {
  const reply = await (async () => ({ result: await commands[command](...args) }))().catch((error) => ({
    error: error.stack,
  }));
  if (process.connected) process.send({ id, ...reply });
});
process.once("disconnect", async () => {
  await contender.close();
  process.exit();
});
process.send({ id: 0, result: `http://127.0.0.1:${server.address().port}${WEBHOOK_PATH}` });

/** Waits until the callback has run `expected` times in all, and the store says that nothing is left to do. */
async function drain(expected) {
  const start = performance.now();
  const before = callbacks;
  let progress = { callbacks, at: start };
  while (callbacks < expected || (await contender.hasWork())) {
    if (callbacks > progress.callbacks) progress = { callbacks, at: performance.now() };
    if (performance.now() - progress.at > STALL_MS) {
      throw new Error(`It stalled with work left, after ${callbacks} callbacks for ${expected} deliveries.`);
    }
    await setTimeout(2);
  }
  return { callbacks, ranMeanwhile: callbacks - before, waitedMs: performance.now() - start };
}
