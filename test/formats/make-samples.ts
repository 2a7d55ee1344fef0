// Writes samples/<schema version>.db and .sql with the last build: npx tsx test/formats/make-samples.ts
import { execFileSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInbox, PermanentError } from "querying-webhooks";
import { postgresStore } from "querying-webhooks/postgres";
import { postgresPlace, sqlitePlace } from "../support/places.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { findProgram } from "../support/programs.ts";
import { result, SCHEMA, WRITTEN_AT } from "./story.ts";

const SAMPLES = join(import.meta.dirname, "samples");
const DAY_MS = 24 * 3_600_000;
const TIMES = {
  qwh_deliveries: ["received_at", "queue_at", "started_at", "finished_at"],
  qwh_batches: ["created_at"],
  qwh_tasks: ["queue_at", "sent_at"],
  qwh_activity: ["minute"],
};

/** An inbox with a delivery in every state and an open batch. It is left open, since closing ends what is running. */
async function filledInbox(database) {
  const callbacks = new EventEmitter();
  const inbox = createInbox({
    database,
    secret: false,
    concurrency: 1,
    logger: { info() {}, warn() {}, error() {} },
    onBatchSettled() {},
    async onCompleted({ task }, { signal }) {
      callbacks.emit(task.id);
      if (task.id === "dead") throw new PermanentError("No such customer.");
      if (task.id === "running") await once(signal, "abort");
    },
  });
  const post = (payload) =>
    inbox.fetch(new Request("http://localhost/", { method: "POST", body: JSON.stringify(payload) }));

  const members = ["done", "pending", "awaited"].map((id) => ({ taskId: id, context: { member: id } }));
  await inbox.track(members, { batchId: "open", context: { run: 1 } });
  await post(result("done"));
  await post(result("duplicate", "key-done"));
  await post(result("dead"));
  await post({ not: "a delivery" });
  await inbox.idle();
  await Promise.all([once(callbacks, "running"), post(result("running"))]);
  await post(result("pending"));
  await post(result("discarded"));
  await inbox.discard("discarded");
  return inbox;
}

/** On any date, the lease has lapsed and the deadline is yet to come. Gives the name of the sample, less its ending. */
async function makeTimeless({ query }, prefix = "") {
  const shiftMs = Math.floor((Date.now() - Date.parse(WRITTEN_AT)) / DAY_MS) * DAY_MS;
  for (const [table, columns] of Object.entries(TIMES)) {
    for (const column of columns) {
      await query(`UPDATE ${prefix}${table} SET ${column} = ${column} - ${shiftMs} WHERE ${column} > ${shiftMs}`);
    }
  }
  for (const table of ["qwh_batches", "qwh_tasks"]) {
    await query(`UPDATE ${prefix}${table} SET deadline_at = ${Date.UTC(9999, 0)} WHERE deadline_at IS NOT NULL`);
  }
  // A stack names the files of whoever ran this.
  for (const { id, errors } of await query(`SELECT id, errors FROM ${prefix}qwh_deliveries WHERE errors IS NOT NULL`)) {
    const withoutStacks = JSON.stringify(JSON.parse(errors), (key, value) => (key === "stack" ? undefined : value));
    await query(`UPDATE ${prefix}qwh_deliveries SET errors = $1 WHERE id = $2`, [withoutStacks, id]);
  }
  const [version] = await query(`SELECT value FROM ${prefix}qwh_meta WHERE name = 'schemaVersion'`);
  return join(SAMPLES, version.value);
}

async function writeSqlite() {
  const copy = sqlitePlace();
  const inbox = await filledInbox(join(copy.folder, "live.db"));
  try {
    await inbox.backup(copy.path);
    await copy.query("VACUUM INTO $1", [`${await makeTimeless(copy)}.db`]);
  } finally {
    await inbox.close({ timeoutMs: 0 });
    await copy.remove();
  }
}

/** Only statements, and none of the settings, which differ between versions of Postgres. */
function dump(url) {
  const flags = ["--schema", SCHEMA, "--inserts", "--no-owner", "--no-privileges", "--no-toast-compression"];
  const sql = execFileSync(findProgram("pg_dump"), [...flags, url], { encoding: "utf8" });
  return sql.replace(/^(--.*|\\.*|SET .*|SELECT pg_catalog\.set_config.*|)\n/gm, "");
}

async function writePostgres() {
  const server = await startPostgres();
  const inbox = await filledInbox(postgresStore({ connectionString: server.url, schema: SCHEMA }));
  try {
    await postgresPlace(server.url).query("CREATE DATABASE copy");
    const copy = postgresPlace(new URL("copy", server.url).href);
    await copy.query(dump(server.url));
    writeFileSync(`${await makeTimeless(copy, `${SCHEMA}.`)}.sql`, dump(copy.connectionString), { flag: "wx" });
  } finally {
    await inbox.close({ timeoutMs: 0 });
    await server.remove();
  }
}

mkdirSync(SAMPLES, { recursive: true });
// An inbox does not keep a process alive by itself.
const keepAlive = setInterval(() => {}, DAY_MS);
await writeSqlite();
await writePostgres();
clearInterval(keepAlive);
