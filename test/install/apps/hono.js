import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { webhookHandler } from "querying-webhooks/hono";
import { completedDelivery } from "querying-webhooks/testing";

// With no secret, the adapter has to find its mount point, which each version and build of Hono gives differently.
const webhooks = webhookHandler({ secret: false, onCompleted: ({ task }) => console.log("completed", task.id) });
const app = new Hono().route("/hooks", webhooks);

const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, async ({ port }) => {
  const body = JSON.stringify(completedDelivery({ task: { id: "task-1" } }));
  const response = await fetch(await webhooks.inbox.url(`http://127.0.0.1:${port}/hooks`), { method: "POST", body });
  console.log("answered", response.status);
  server.close();
});
