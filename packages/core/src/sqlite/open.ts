import { accessSync, chmodSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { type ColumnTypes, SCHEMA_VERSION_SQL, upgradeScript } from "../store/schema.ts";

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
const PAGE_BYTES = 16_384;
const MAX_IDLE_WAL_BYTES = 64 * 1024 * 1024;
/** A full check reads the whole file, so only a small one gets it. In a larger one, SQLite reports damage as it meets it. */
const MAX_CHECKED_BYTES = 32 * 1024 * 1024;

export function openForWriting({ path, mayMigrate, resolveFrom }: OpenSettings): Sqlite.Database {
  const isNew = path !== MEMORY && !existsSync(path);
  if (isNew && !mayMigrate) throw new Error("it does not exist. Check the path, or start the app once to create it");
  if (isNew) mkdirSync(dirname(path), { recursive: true });
  // SQLite would say only "unable to open database file", or open it for reading and fail later.
  if (path !== MEMORY) accessSync(isNew ? dirname(path) : path, constants.W_OK);

  return connect(path, resolveFrom, (connection) => {
    // It holds the secret and the payloads.
    if (isNew) chmodSync(path, 0o600);
    const upgrade = (): string | null => upgradeScript(COLUMN_TYPES, schemaVersion(connection), mayMigrate);
    const isOutdated = upgrade() !== null;
    if (mayMigrate) checkIntegrity(connection, path);

    connection.pragma(`page_size = ${PAGE_BYTES}`);
    connection.pragma("journal_mode = WAL");
    // In WAL mode better-sqlite3 drops to NORMAL unless told, and that loses acknowledged writes in a power cut.
    connection.pragma("synchronous = FULL");
    // On macOS, a plain fsync leaves the data in the drive's cache.
    connection.pragma("fullfsync = ON");
    connection.pragma(`journal_size_limit = ${MAX_IDLE_WAL_BYTES}`);
    // Asked again under the lock, since another process may have migrated meanwhile.
    if (isOutdated) connection.transaction(() => connection.exec(upgrade() ?? "")).immediate();
  });
}

export function openForReading({ path, resolveFrom }: OpenSettings): Sqlite.Database {
  if (!existsSync(path)) throw new Error("it was removed while the app was running. Restart the app");
  return connect(path, resolveFrom, () => {});
}

function connect(path: string, resolveFrom: string, prepare: (connection: Sqlite.Database) => void): Sqlite.Database {
  const Database: typeof Sqlite = createRequire(resolveFrom)("better-sqlite3");
  const connection = new Database(path, { timeout: BUSY_TIMEOUT_MS });
  try {
    prepare(connection);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** Reads only, so that a file which is not ours is left as it was. The app's own tables may be there before ours. */
function schemaVersion(connection: Sqlite.Database): number {
  const tables = connection
    .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'qwh_*'")
    .pluck()
    .all();
  if (tables.length === 0 && connection.pragma("application_id", { simple: true }) === 0) return 0;
  const version = tables.includes("qwh_meta") ? Number(connection.prepare(SCHEMA_VERSION_SQL).pluck().get()) : 0;
  if (version > 0) return version;
  throw new Error("it belongs to another program, and was left untouched. Choose another path");
}

function checkIntegrity(connection: Sqlite.Database, path: string): void {
  if (path === MEMORY || statSync(path).size > MAX_CHECKED_BYTES) return;
  if (connection.pragma("quick_check(1)", { simple: true }) === "ok") return;
  throw Object.assign(new Error("database disk image is malformed"), { code: "SQLITE_CORRUPT" });
}
