// The app that the tour starts, kills and starts again. Its callback misbehaves for two of the tasks.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import express from "express";
import { webhookHandler } from "querying-webhooks/express";

const app = express();
const server = app.listen(0, "127.0.0.1");
await once(server, "listening");
const webhookUrl = `http://127.0.0.1:${server.address().port}/hooks`;

const webhooks = webhookHandler({
  concurrency: 1,
  retry: { backoffMs: () => 1000 },
  provider: { apiKey: "demo-api-key", baseUrl: process.env.PROVIDER_URL, webhookUrl, pollAfterMs: 1000 },
  logger: { warn() {}, error: console.error },

  async onCompleted({ task, response }, { attempt, context }) {
    const say = (text) => console.log(`onCompleted(${context?.name ?? task.id}), attempt ${attempt}: ${text}`);
    if (task.id === "flaky" && attempt === 1) {
      say("throws");
      throw new Error("The summary service is down.");
    }
    if (task.id === "slow" && attempt === 1) {
      say("still working...");
      await setTimeout(60_000);
    }
    say(JSON.stringify(response.text));
  },
  onFailed: ({ task, error }) => console.log(`onFailed(${task.id}): ${error.code}`),
});
app.use("/hooks", webhooks);
app.post("/tasks", express.json(), async (request, response) =>
  response.json(await webhooks.inbox.submit([request.body])),
);

console.log(await webhooks.inbox.url(webhookUrl));
