// An app for the tests to kill, pause and starve. Each payload's `response` tells the callback what to do, and
// everything that happens is printed as a line of JSON.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { webhookHandler } from "querying-webhooks/express";
import { databaseFromEnv } from "../support/database-from-env.js";

const { table, isReceiveOnly, closesOnSigterm, ...options } = JSON.parse(process.argv[2]);
const tell = (event, fields) => process.stdout.write(`${JSON.stringify({ event, ...fields })}\n`);

const DEATHS = {
  signal: () => process.kill(process.pid, "SIGKILL"),
  exit: () => process.exit(1),
  uncaught: () =>
    new Promise(() =>
      setImmediate(() => {
        throw new Error("Nobody catches this.");
      }),
    ),
};

async function onCompleted({ task, response }, run) {
  tell("run", { taskId: task.id, attempt: run.attempt });
  if (response.isHeld && run.attempt === 1) await once(commands, "release");
  if (response.waitMs) await setTimeout(response.waitMs);
  if (response.blockMs) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, response.blockMs);
  if (response.death) await DEATHS[response.death]();
  if (table) run.write(`INSERT INTO ${table} (task_id, note) VALUES ($1, $2)`, [task.id, response.note ?? run.attempt]);
  tell("returned", { taskId: task.id });
}

const threads = [];
process.on("worker", (thread) => threads.push(thread));

const log = (fields, message) => tell("log", { message, ...fields });
const webhooks = webhookHandler({
  database: databaseFromEnv(),
  logger: { warn: log, error: log },
  onDead: ({ taskId }) => tell("dead", { taskId }),
  ...(!isReceiveOnly && { onCompleted }),
  ...options,
});

const commands = new EventEmitter()
  .setMaxListeners(0)
  .on("exit", () => process.exit(0))
  // A message that is not a call throws inside the thread, and that ends it.
  .on("break-thread", () => threads[0].postMessage(null))
  .on("url", async () => tell("url", { url: await webhooks.inbox.url("http://localhost") }));

const server = createServer((request, response) => webhooks(request, response, () => response.end("the app")));
server.listen(0, "127.0.0.1", () => tell("listening", { port: server.address().port }));

if (closesOnSigterm) {
  process.on("SIGTERM", async () => {
    tell("closing");
    await webhooks.inbox.close({ timeoutMs: closesOnSigterm.timeoutMs });
    server.close().closeAllConnections();
    process.stdin.destroy();
  });
}

// The end of stdin means that the test has gone.
createInterface(process.stdin).on("line", (command) => commands.emit(command));
process.stdin.on("end", () => process.exit(1));
