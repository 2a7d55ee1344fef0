// An app to kill. It submits the same run each time that it starts, as a cron job that is retried would.
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { webhookHandler } from "querying-webhooks/express";
import { databaseFromEnv } from "../support/database-from-env.js";

const { port, provider, tables, total } = JSON.parse(process.argv[2]);

// Written out, since the stores spell parameters differently. The values are numbers and the simulator's ids.
const record = ({ task }, run) =>
  run.write(`INSERT INTO ${tables.results} VALUES (${run.context.index}, '${task.id}')`);

const webhooks = webhookHandler({
  database: databaseFromEnv(),
  provider: { ...provider, webhookUrl: `http://127.0.0.1:${port}`, pollAfterMs: 2000 },
  async onCompleted(payload, run) {
    record(payload, run);
    await setTimeout(5);
  },
  onFailed: record,
  onBatchSettled: (batch, run) => run.write(`INSERT INTO ${tables.digests} VALUES ('${JSON.stringify(batch)}')`),
});
createServer(webhooks).listen(port, "127.0.0.1");

const tasks = Array.from({ length: total }, (_, index) => ({
  taskType: ["CHATGPT", "PERPLEXITY", "GOOGLE"][index % 3],
  payload: { prompt: String(index), country: index % 100 === 99 ? "AQ" : "US" },
  context: { index },
}));
// The database may be down. Another host, or this one's next life, makes the same call.
await webhooks.inbox.submit(tasks, { batchId: "run" }).catch((error) => console.error(error.message));
