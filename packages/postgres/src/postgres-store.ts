import type { StoreFactory } from "@querying-webhooks/core";
import {
  bindOperations,
  check,
  Engine,
  fields,
  rule,
  type Store,
  type StoreSettings,
} from "@querying-webhooks/core/internal";
import pg from "pg";
import * as z from "zod/mini";
import { CONNECT_TIMEOUT_MS, Connections } from "./connections.ts";
import { PostgresDatabase } from "./postgres-database.ts";

/** A `pg.Pool`. It is described by its shape, so that an app needs no `@types/pg`. */
export interface PostgresPool {
  connect(): Promise<unknown>;
  readonly totalCount: number;
}

export interface PostgresStoreOptions {
  /** Such as `postgres://user:password@host:5432/database`. PgBouncer in transaction mode will do. */
  connectionString?: string | undefined;
  /** A `pg.Pool` of the app's own, in place of `connectionString`. `close()` leaves it open. */
  pool?: PostgresPool;
  /** Where the inbox's tables go. It is created if need be, and cannot be `public`. Default: `querying_webhooks`. */
  schema?: string | undefined;
}

/** One each for arrivals, `run.write`, lease renewals and upkeep, and one to spare for queries. */
const POOL_SIZE = 5;
const MAX_NAME_BYTES = 63;

const optionsSchema = fields({
  connectionString: z.optional(z.string("must be a string")),
  pool: z.optional(rule("a pg.Pool", (value) => typeof (value as PostgresPool | null)?.totalCount === "number")),
  schema: z.optional(
    rule(
      `a name of up to ${MAX_NAME_BYTES} bytes, and not "public", which some hosts expose over HTTP`,
      (value) =>
        typeof value === "string" &&
        /^[^\p{Cc}]+$/u.test(value) &&
        Buffer.byteLength(value) <= MAX_NAME_BYTES &&
        value.toLowerCase() !== "public",
    ),
  ),
});
/** An `@` or `#` beyond the host means a password that was cut in two. Its second half would be logged as a host's name. */
const URL_SHAPE = /^postgres(ql)?:\/\/[^/?#]*(\/[^?#@]*(\?[^#]*)?|\?[^#@]*)?$/;
// The error does not repeat the string, since it holds a password.
const postgresUrl = rule<string>(
  "a URL such as postgres://user:password@host:5432/database, with any special characters in the password percent-encoded (or pass a pool)",
  (value) => typeof value === "string" && URL_SHAPE.test(value) && URL.canParse(value.replace("@/", "@socket/")),
);

/**
 * Keeps the inbox in Postgres 14 or later, for several machines or a serverless host. Nothing connects until it is used.
 *
 * @example
 * createInbox({ database: postgresStore({ connectionString: process.env.DATABASE_URL }) });
 */
export function postgresStore(options: PostgresStoreOptions): StoreFactory {
  check(optionsSchema, options, "postgresStore's options");
  if (options.pool && options.connectionString) {
    throw new TypeError("querying-webhooks: postgresStore takes a connectionString or a pool, not both.");
  }
  return { dialect: "postgres", createStore: (settings) => createStore(options, settings) };
}

function createStore(
  { connectionString, pool, schema = "querying_webhooks" }: PostgresStoreOptions,
  { mayMigrate }: StoreSettings,
): Store {
  const connections = pool ? new Connections(pool as pg.Pool, false) : new Connections(ownPool(connectionString), true);
  const engine = new Engine(new PostgresDatabase(connections, schema, mayMigrate));
  return {
    ...bindOperations((name, input) => engine.run(name, input)),
    isConcurrent: true,
    backup: () =>
      Promise.reject(
        new Error("querying-webhooks: backup copies a SQLite file. For Postgres, use pg_dump with --schema."),
      ),
    async close() {
      engine.stop();
      await connections.close();
    },
  };
}

function ownPool(connectionString: string | undefined): pg.Pool {
  return new pg.Pool({
    connectionString: check(postgresUrl, connectionString?.trim(), "postgresStore's connectionString"),
    max: POOL_SIZE,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    allowExitOnIdle: true,
    fallback_application_name: "querying-webhooks",
  } as pg.PoolConfig);
}
