// Keeps each result in a table of the app's own, exactly once, and serves them at /answers.
import Database from "better-sqlite3";
import express from "express";
import { webhookHandler } from "querying-webhooks/express";

const database = process.env.QUERYING_WEBHOOKS_DB ?? "data/querying-webhooks.db";

const webhooks = webhookHandler({
  database,
  // The row commits in the transaction that marks the delivery done, so no crash or retry can add it twice.
  onCompleted({ task, response }, run) {
    run.write("INSERT INTO answers (task_id, engine, text) VALUES (?, ?, ?)", [
      task.id,
      task.taskType ?? null,
      response.text ?? null,
    ]);
  },
});
await webhooks.inbox.ready();

const db = new Database(database, { timeout: 5000 });
db.exec("CREATE TABLE IF NOT EXISTS answers (task_id TEXT, engine TEXT, text TEXT)");

const app = express();
app.use("/hooks", webhooks);
app.get("/answers", (_request, response) => response.json(db.prepare("SELECT * FROM answers").all()));

const server = app.listen(process.env.PORT ?? 3000, "127.0.0.1", async (error) => {
  if (error) throw error;
  console.log("Webhook URL:", await webhooks.inbox.url(`http://127.0.0.1:${server.address().port}/hooks`));
});
