import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { webhookHandler } from "querying-webhooks/hono";

const webhooks = webhookHandler({
  onCompleted: ({ task, response }) => console.log("Completed:", { id: task.id, text: response.text }),
  onFailed: ({ task, error }) => console.log("Failed:", { id: task.id, code: error.code }),
});

const app = new Hono();
app.route("/hooks", webhooks);

const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: process.env.PORT ?? 3000 }, async ({ port }) => {
  console.log("Webhook URL:", await webhooks.inbox.url(`http://127.0.0.1:${port}/hooks`));
});

process.once("SIGTERM", () => {
  server.close();
  webhooks.inbox.close();
});
