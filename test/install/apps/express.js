import express from "express";
import { webhookHandler } from "querying-webhooks/express";
import { completedDelivery } from "querying-webhooks/testing";

const webhooks = webhookHandler({ onCompleted: ({ task }) => console.log("completed", task.id) });
const app = express().use(express.json(), webhooks);

const server = app.listen(0, "127.0.0.1", async () => {
  const response = await fetch(await webhooks.inbox.url(`http://127.0.0.1:${server.address().port}`), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(completedDelivery({ task: { id: "task-1" }, response: { text: "x".repeat(500_000) } })),
  });
  console.log("answered", response.status);
  server.close();
});
