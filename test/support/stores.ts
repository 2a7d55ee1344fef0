import { createInbox } from "querying-webhooks";
import { describe, inject, onTestFinished } from "vitest";
import { postgresPlace, sqlitePlace } from "./places.ts";

export const SECRET = "qwh_0123456789abcdefghijklmnopqrstuv";

const postgresUrl = inject("postgresUrl");
const pgbouncerUrl = inject("pgbouncerUrl");

const STORES = {
  SQLite: { isAvailable: true, create: sqlitePlace },
  Postgres: { isAvailable: Boolean(postgresUrl), create: () => postgresPlace(postgresUrl) },
  PgBouncer: { isAvailable: Boolean(pgbouncerUrl), create: () => postgresPlace(pgbouncerUrl) },
};

/** A new place, which is removed when the test ends. */
export function newPlace(store = "SQLite") {
  const place = STORES[store].create();
  onTestFinished(() => place.remove());
  return place;
}

/** Declares a suite once for each store. `suite` is given a `newPlace` for that store. */
export function describeOnStores(title, suite, stores = Object.keys(STORES)) {
  for (const store of stores) {
    describe.skipIf(!STORES[store].isAvailable)(`${title} (${store})`, () => suite(() => newPlace(store)));
  }
}

/** A logger that keeps what it is given. */
export function recordingLogger() {
  const lines = [];
  const at = (level) => (fields, message) => lines.push({ level, message, ...fields });
  return { lines, info: at("info"), warn: at("warn"), error: at("error") };
}

/** An inbox with a known secret and a quiet logger, which is closed when the test ends. */
export function newInbox(place, options = {}) {
  const inbox = createInbox({ database: place.database, secret: SECRET, logger: recordingLogger(), ...options });
  onTestFinished(() => inbox.close({ timeoutMs: 0 }));
  return inbox;
}

/** Posts a payload through `inbox.fetch`. */
export function post(inbox, payload, options = undefined) {
  const body = typeof payload === "string" || payload instanceof Uint8Array ? payload : JSON.stringify(payload);
  return inbox.fetch(new Request(`http://localhost/${SECRET}`, { method: "POST", body }), options);
}
