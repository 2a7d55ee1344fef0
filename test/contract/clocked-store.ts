import pg from "pg";
import { parseArrival } from "../../packages/core/src/payload/arrival.ts";
import { SqliteDatabase } from "../../packages/core/src/sqlite/sqlite-database.ts";
import { renew } from "../../packages/core/src/store/operations/commit.ts";
import { CALLBACKS } from "../../packages/core/src/store/rows.ts";
import { bindOperations, operations } from "../../packages/core/src/store/store.ts";
import { Connections } from "../../packages/postgres/src/connections.ts";
import { PostgresDatabase } from "../../packages/postgres/src/postgres-database.ts";

export const HOUR = 3_600_000;
export const KEY_WINDOW_MS = 12 * HOUR;
export const MAX_ATTEMPTS = 3;

/** The store's operations on a real database, with no background, on a clock that the test moves. */
export function clockedStore(place) {
  const clock = { now: Date.UTC(2026, 6, 9) };
  const connections =
    place.kind === "postgres" && new Connections(new pg.Pool({ connectionString: place.connectionString }), true);
  const database = connections
    ? new PostgresDatabase(connections, place.schema, true, () => clock.now)
    : new SqliteDatabase(
        { path: place.path, role: "writer", mayMigrate: true, resolveFrom: import.meta.url },
        undefined,
        () => clock.now,
      );
  const store = bindOperations((name, input) => operations[name](database, input));

  return {
    ...store,
    clock,
    renew: (leases) => renew(database, leases),
    query: (sql) => database.write([], (transaction) => transaction.query(sql)),
    close: () => (connections || database).close(),
    commit: ({ payloads = [], settlements = [], slots = 0, isIdle = true, source = "webhook" }) =>
      store.commit({
        arrivals: payloads.map((payload) => parseArrival(Buffer.from(JSON.stringify(payload)), source).arrival),
        settlements,
        keyWindowMs: KEY_WINDOW_MS,
        demand:
          slots === 0 ? null : { callbacks: CALLBACKS, slots, isIdle, maxAttempts: MAX_ATTEMPTS, timeoutMs: HOUR },
      }),
    /** Empties the inbox, which is much quicker than making a new one for each run of a property. */
    async reset() {
      for (const table of ["deliveries", "payloads", "batches", "batch_contexts", "tasks", "totals", "activity"]) {
        await this.query(`DELETE FROM qwh_${table}`);
      }
    },
  };
}
