// A process that takes the delivery "task" and then behaves as its argument says.
import { readSync, writeSync } from "node:fs";
import { createInbox } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { databaseFromEnv } from "../support/database-from-env.js";

const BEHAVIOURS = {
  returns() {},
  hangs: () => new Promise(() => {}),
  // Blocks the event loop until the test writes a byte.
  blocks(run) {
    run.write(`INSERT INTO ${process.env.TEST_TABLE} VALUES ($1)`, ["blocked host"]);
    readSync(0, Buffer.alloc(1));
  },
};

const inbox = createInbox({
  database: databaseFromEnv(),
  onCompleted(_, run) {
    writeSync(1, "running\n");
    return BEHAVIOURS[process.argv[2]](run);
  },
});
const body = JSON.stringify(completedDelivery({ task: { id: "task" } }));
await inbox.fetch(new Request(await inbox.url("http://localhost"), { method: "POST", body }));
