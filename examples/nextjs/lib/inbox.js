import { createInbox } from "querying-webhooks";
import { postgresStore } from "querying-webhooks/postgres";

const { DATABASE_URL, FORWARD_URL } = process.env;

export const inbox = createInbox({
  // Nothing opens until the first request, so `next build` needs no settings.
  background: false,
  // Without DATABASE_URL the inbox is the SQLite file in QUERYING_WEBHOOKS_DB, which suits a server with a disk.
  database: DATABASE_URL ? postgresStore({ connectionString: DATABASE_URL }) : undefined,
  // Below the routes' maxDuration, so that an attempt ends before the host stops the function.
  timeoutMs: 30_000,

  // Your own work goes here. If it throws, the cron route runs it again.
  async onCompleted({ task, response }, { signal }) {
    const result = JSON.stringify({ taskId: task.id, text: response.text });
    if (!FORWARD_URL) return console.log(result);
    const reply = await fetch(FORWARD_URL, { method: "POST", body: result, signal });
    if (!reply.ok) throw new Error(`FORWARD_URL answered ${reply.status}.`);
  },
});
