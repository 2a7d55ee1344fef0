import express from "express";
import { webhookHandler } from "querying-webhooks/express";

const webhooks = webhookHandler({
  onCompleted: ({ task, response }) => console.log("Completed:", { id: task.id, text: response.text }),
  onFailed: ({ task, error }) => console.log("Failed:", { id: task.id, code: error.code }),
});

const app = express();
app.use(express.json());
app.use("/hooks", webhooks);

const server = app.listen(process.env.PORT ?? 3000, "127.0.0.1", async (error) => {
  if (error) throw error;
  console.log("Webhook URL:", await webhooks.inbox.url(`http://127.0.0.1:${server.address().port}/hooks`));
});

process.once("SIGTERM", () => {
  server.close();
  webhooks.inbox.close();
});
