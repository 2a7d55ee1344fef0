import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { type ColumnTypes, upgradeScript } from "../store/schema.ts";
import { PAGE_BYTES, WAL_PAGES } from "./checkpoints.ts";
import { checkFiles, checkIntegrity, schemaVersion } from "./inspect.ts";

export const MEMORY = ":memory:";
export const COLUMN_TYPES: ColumnTypes = { id: "INTEGER PRIMARY KEY", int: "INTEGER", bytes: "BLOB" };

export interface OpenSettings {
  /** Absolute, or `MEMORY`. */
  path: string;
  mayMigrate: boolean;
  /** The file from which to resolve better-sqlite3. */
  resolveFrom: string;
}

/** Short, so that the thread stays responsive. `SqliteDatabase` tries again for as long as a caller can wait. */
const BUSY_TIMEOUT_MS = 20;
/** A quarter of better-sqlite3's default. Payloads are written once, and would only fill a larger cache. */
const CACHE_KIB = 4096;
const MAX_IDLE_WAL_BYTES = 64 * 1024 * 1024;

export function openForWriting({ path, mayMigrate, resolveFrom }: OpenSettings): Sqlite.Database {
  const isNew = path !== MEMORY && !existsSync(path);
  if (isNew && !mayMigrate) throw new Error("it does not exist. Check the path, or start the app once to create it");
  if (isNew) mkdirSync(dirname(path), { recursive: true });
  if (path !== MEMORY) checkFiles(path);

  const upgrade = (connection: Sqlite.Database): string | null =>
    upgradeScript(COLUMN_TYPES, schemaVersion(connection), mayMigrate);
  const inspect = (connection: Sqlite.Database): boolean => {
    const isOutdated = upgrade(connection) !== null;
    if (mayMigrate && path !== MEMORY) checkIntegrity(connection, path);
    return isOutdated;
  };
  // Closing a connection that can write folds the WAL into the file, which would change a file that we refuse.
  const hasWal = !isNew && existsSync(`${path}-wal`);
  if (hasWal) connect(path, resolveFrom, inspect, true).close();

  return connect(path, resolveFrom, (connection) => {
    // It holds the secret and the payloads.
    if (isNew) chmodSync(path, 0o600);
    const isOutdated = hasWal ? upgrade(connection) !== null : inspect(connection);

    connection.pragma(`page_size = ${PAGE_BYTES}`);
    connection.pragma("journal_mode = WAL");
    makeDurable(connection);
    connection.pragma(`wal_autocheckpoint = ${WAL_PAGES}`);
    connection.pragma(`journal_size_limit = ${MAX_IDLE_WAL_BYTES}`);
    // Asked again under the lock, since another process may have migrated meanwhile.
    if (isOutdated) connection.transaction(() => connection.exec(upgrade(connection) ?? "")).immediate();
  });
}

export function openForReading({ path, resolveFrom }: OpenSettings): Sqlite.Database {
  if (!existsSync(path)) throw new Error("it was removed while the app was running. Restart the app");
  return connect(path, resolveFrom, makeDurable);
}

/** The reading connection needs this too, since it runs checkpoints. */
function makeDurable(connection: Sqlite.Database): void {
  // In WAL mode better-sqlite3 drops to NORMAL unless told, and that loses acknowledged writes in a power cut.
  connection.pragma("synchronous = FULL");
  // On macOS, a plain fsync leaves the data in the drive's cache.
  connection.pragma("fullfsync = ON");
}

function connect(
  path: string,
  resolveFrom: string,
  prepare: (connection: Sqlite.Database) => unknown,
  readonly = false,
): Sqlite.Database {
  const Database: typeof Sqlite = createRequire(resolveFrom)("better-sqlite3");
  const connection = new Database(path, { timeout: BUSY_TIMEOUT_MS, readonly });
  try {
    connection.pragma(`cache_size = -${CACHE_KIB}`);
    prepare(connection);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}
