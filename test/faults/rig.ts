import Sqlite from "better-sqlite3";
import { createInbox } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { test as base, describe, inject, vi } from "vitest";
import { postgresPlace, sqlitePlace } from "../support/places.ts";
import { recordingLogger, SECRET } from "../support/stores.ts";
import { createResults, spawnHost } from "./hosts.ts";

// These tests spend their time waiting for leases and locks, so all those of a file run at once.
vi.setConfig({ maxConcurrency: 20, testTimeout: 110_000 });

/** For a poll that has to outlast a lease or a lock. */
export const PATIENTLY = { timeout: 60_000, interval: 200 };

/** A delivery whose `response` tells host.js what to do. */
export const order = (id, response = {}) => completedDelivery({ task: { id }, response });

/** A `test` whose `rig` has a place, starts things on it, and ends them afterwards. */
function testWith(createPlace) {
  return base.extend({
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
    async rig({}, use) {
      const place = createPlace();
      const cleanups = [place.remove];
      await use(rigOn(place, (cleanup) => cleanups.unshift(cleanup)));
      for (const cleanup of cleanups) await cleanup();
    },
  });
}

export const test = testWith(sqlitePlace);

/** Declares a concurrent suite for SQLite and for Postgres. `suite` is given the `test` for that store. */
export function describeOnBoth(title, suite) {
  const url = inject("postgresUrl");
  describe.concurrent(`${title} (SQLite)`, () => suite(test));
  describe.skipIf(!url).concurrent(`${title} (Postgres)`, () => suite(testWith(() => postgresPlace(url))));
}

function rigOn(place, defer) {
  let table;
  let observer;
  const rig = {
    place,

    /** From here on, hosts record each result with `run.write`. */
    async keepResults() {
      table = await createResults(place);
    },
    results: () => place.query(`SELECT task_id, note FROM ${table} ORDER BY task_id`),

    async host(options = {}, wrapper = []) {
      const host = spawnHost(place, { secret: SECRET, table, ...options }, wrapper);
      defer(host.kill);
      await host.listening;
      return host;
    },

    inbox(options = {}) {
      const inbox = createInbox({ database: place.database, secret: SECRET, logger: recordingLogger(), ...options });
      defer(() => inbox.close({ timeoutMs: 0 }));
      return inbox;
    },

    /** An inbox that runs nothing. */
    get observer() {
      observer ??= rig.inbox({ background: false });
      return observer;
    },
    stateOf: async (taskId) => (await rig.observer.get(taskId))?.state,
    counts: async () => (await rig.observer.stats()).counts,

    /** Takes SQLite's write lock, as another program would, and returns a function that gives it up. */
    lock() {
      const connection = new Sqlite(place.path, { timeout: 10_000 });
      const unlock = () => connection.close();
      defer(unlock);
      connection.exec("BEGIN IMMEDIATE");
      return unlock;
    },
  };
  return rig;
}
