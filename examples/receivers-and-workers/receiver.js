// Stores deliveries and answers 200. With no callbacks, it runs nothing.
import express from "express";
import { webhookHandler } from "querying-webhooks/express";
import { postgresStore } from "querying-webhooks/postgres";

const webhooks = webhookHandler({ database: postgresStore({ connectionString: process.env.DATABASE_URL }) });
await webhooks.inbox.ready();

const app = express();
app.use("/hooks", webhooks);

const server = app.listen(process.env.PORT ?? 3000, "127.0.0.1", async (error) => {
  if (error) throw error;
  console.log("Webhook URL:", await webhooks.inbox.url(`http://127.0.0.1:${server.address().port}/hooks`));
});

process.once("SIGTERM", () => {
  server.close();
  webhooks.inbox.close();
});
