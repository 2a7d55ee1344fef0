import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type Sqlite from "better-sqlite3";
import { SCHEMA_VERSION_SQL } from "../store/schema.ts";

/** A full check reads the whole file, so only a small one gets it. In a larger one, SQLite reports damage as it meets it. */
const MAX_CHECKED_BYTES = 32 * 1024 * 1024;

/** Finds what SQLite would report vaguely or too late, or would silently put right by throwing data away. */
export function checkFiles(path: string): void {
  const files = [path, `${path}-wal`, `${path}-shm`].filter(existsSync);
  for (const file of files.includes(path) ? files : [dirname(path)]) mustBeWritable(file);

  // The WAL is looked at first: a process that is creating the database writes the file before its WAL.
  const walBytes = sizeOf(`${path}-wal`);
  const bytes = sizeOf(path);
  if (bytes === 1) throw sqliteError("SQLITE_NOTADB", "file is not a database");
  if (bytes === 0 && walBytes > 0) throw sqliteError("SQLITE_CORRUPT", "it is empty or gone, but its -wal file is not");
}

/** Reads only, so that a file which is not ours is left as it was. The app's own tables may be there before ours. */
export function schemaVersion(connection: Sqlite.Database): number {
  const tables = ourTables(connection);
  if (tables.length === 0 && connection.pragma("application_id", { simple: true }) === 0) return 0;
  const version = tables.includes("qwh_meta") ? Number(connection.prepare(SCHEMA_VERSION_SQL).pluck().get()) : 0;
  if (version > 0) return version;
  throw new Error("it belongs to another program, and was left untouched. Choose another path");
}

/** Our tables only: checking the app's would evaluate its constraints, which may need functions that we lack. */
export function checkIntegrity(connection: Sqlite.Database, path: string): void {
  if (sizeOf(path) > MAX_CHECKED_BYTES) return;
  const check = connection.prepare("SELECT * FROM pragma_quick_check(?)").pluck();
  if (ourTables(connection).some((table) => check.get(table) !== "ok")) {
    throw sqliteError("SQLITE_CORRUPT", "database disk image is malformed");
  }
}

function ourTables(connection: Sqlite.Database): unknown[] {
  return connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'qwh_*'").pluck().all();
}

function mustBeWritable(file: string): void {
  try {
    accessSync(file, constants.W_OK);
  } catch (error) {
    // The last process to close the database removes its side files.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

function sqliteError(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}
