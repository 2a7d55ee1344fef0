import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { postgresStore } from "querying-webhooks/postgres";
import { expect, inject, test } from "vitest";
import { postgresPlace } from "../support/places.ts";
import { newInbox, newPlace, post } from "../support/stores.ts";
import { result, SCHEMA } from "./story.ts";

const SAMPLES = join(import.meta.dirname, "samples");
const STATES = ["pending", "running", "done", "dead", "duplicate", "invalid", "discarded"];

function copyOfSqlite(file) {
  const place = newPlace("SQLite");
  copyFileSync(file, place.path);
  return place;
}

async function copyOfPostgres(file) {
  const server = newPlace("Postgres");
  await server.query(`CREATE DATABASE ${server.schema}`);
  const connectionString = new URL(server.schema, server.connectionString).href;
  await postgresPlace(connectionString).query(readFileSync(file, "utf8"));
  return { database: postgresStore({ connectionString, schema: SCHEMA }) };
}

test.for(readdirSync(SAMPLES))("the work left in %s is finished", async (name, { skip }) => {
  const isSqlite = extname(name) === ".db";
  skip(!isSqlite && !inject("postgresUrl"));
  const place = await (isSqlite ? copyOfSqlite : copyOfPostgres)(join(SAMPLES, name));
  // The samples are years old, so any less would prune them.
  const retentionMs = Number.POSITIVE_INFINITY;

  const reader = newInbox(place, { retentionMs, background: false });
  expect((await reader.list()).items.map(({ state }) => state).sort()).toEqual(STATES.toSorted());
  expect(await reader.batch("open")).toMatchObject({ settled: false });
  expect((await reader.get("dead")).errors).toMatchObject([{ message: "No such customer." }]);
  await reader.close();

  const runs = [];
  const settled = [];
  const inbox = newInbox(place, {
    retentionMs,
    onCompleted: ({ response }, { attempt, context }) => runs.push([response.text, attempt, context]),
    onBatchSettled: (batch) => settled.push(batch),
  });
  await post(inbox, result("done"));
  await post(inbox, result("discarded"));
  await post(inbox, result("second-duplicate", "key-done"));
  await post(inbox, result("awaited"));
  expect(await inbox.replay()).toBe(1);

  await expect.poll(() => [runs.length, settled.length], { timeout: 20_000 }).toEqual([4, 1]);
  await inbox.idle();
  expect(runs.sort()).toEqual([
    ["Café awaited", 1, { member: "awaited" }],
    ["Café dead", 1, undefined],
    ["Café pending", 1, { member: "pending" }],
    ["Café running", 2, undefined],
  ]);
  expect(settled).toMatchObject([{ id: "open", context: { run: 1 }, completed: 3, missing: 0 }]);
  expect(await inbox.get("done")).toMatchObject({ redeliveries: 1 });
  expect((await inbox.stats()).counts).toMatchObject({
    pending: 0,
    running: 0,
    done: 5,
    dead: 0,
    duplicate: 2,
    invalid: 1,
  });
});
