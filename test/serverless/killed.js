// A function that its host stops in the middle of a callback.
import { createInbox } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { databaseFromEnv } from "../support/database-from-env.js";

const inbox = createInbox({
  database: databaseFromEnv(),
  background: false,
  onCompleted: () => process.kill(process.pid, "SIGKILL"),
});
const body = JSON.stringify(completedDelivery({ task: { id: "task" } }));
await inbox.fetch(new Request(await inbox.url("http://localhost"), { method: "POST", body }), { waitUntil() {} });
