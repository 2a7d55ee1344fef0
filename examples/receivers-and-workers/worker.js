// Runs the callbacks for what the receivers store. It has no server, and any number of it can run.
import pg from "pg";
import { createInbox } from "querying-webhooks";
import { postgresStore } from "querying-webhooks/postgres";

const connectionString = process.env.DATABASE_URL;

// This stands in for the app's own migrations. The lock lets workers start at the same moment.
const client = new pg.Client(connectionString);
await client.connect();
await client.query("SELECT pg_advisory_xact_lock(1); CREATE TABLE IF NOT EXISTS answers (task_id TEXT, text TEXT)");
await client.end();

const inbox = createInbox({
  database: postgresStore({ connectionString }),
  onCompleted({ task, response }, run) {
    run.write("INSERT INTO answers (task_id, text) VALUES ($1, $2)", [task.id, response.text]);
  },
});

process.once("SIGTERM", () => inbox.close());
console.log("Working.");
await inbox.work();
