import { type Advice, adviceOn, codeOf, StoreUnavailableError } from "../store/store-error.ts";

const REBUILD =
  "Its native module is missing, or was built for another Node. Run `npm rebuild better-sqlite3`; with pnpm, " +
  "`pnpm approve-builds` and then `pnpm rebuild better-sqlite3`";

/** The faults of the file or the machine, as opposed to those of a statement, each with what to do. */
const ADVICE: Advice = [
  [/^SQLITE_BUSY/, "Another program has held its write lock for too long: end that program's transaction"],
  [/^(SQLITE_FULL|ENOSPC)/, "Free some disk space; no restart is needed"],
  [/^SQLITE_(IOERR|NOMEM|PROTOCOL)/, "Check the disk's free space and health; no restart is needed"],
  [/^SQLITE_NOTADB/, "It was left untouched. Choose another path, or move that file away"],
  [
    // A statement that misuses a full-text table gets CORRUPT_VTAB, and that is its own fault.
    /^SQLITE_CORRUPT(?!_VTAB)/,
    "The file is corrupt. Move it aside with its -wal and -shm files. Restore a backup in its place, or salvage it with `sqlite3 FILE .recover`",
  ],
  [
    /^(SQLITE_(READONLY|CANTOPEN|PERM)|E(ACCES|PERM|ROFS|NOTDIR|EXIST|NOENT)$)/,
    "It must be a file that this process can write, in a folder that it can write",
  ],
];

export function isBusy(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_BUSY");
}

export function isOutage(error: unknown): boolean {
  return adviceOn(error, ADVICE) !== undefined;
}

export function unavailable(path: string, error: unknown): StoreUnavailableError {
  const { message } = error as Error;
  const code = codeOf(error);
  const cause = `${message.split("\n")[0]}${code.startsWith("SQLITE_") ? ` (${code})` : ""}`;
  const advice = adviceOnInstalling(code, message) ?? adviceOn(error, ADVICE);
  return new StoreUnavailableError(
    `Cannot use the SQLite file ${path} (the database option, or QUERYING_WEBHOOKS_DB): ${cause}.${advice ? ` ${advice}.` : ""}`,
  );
}

function adviceOnInstalling(code: string, message: string): string | undefined {
  if (message.includes("Cannot find module 'better-sqlite3'")) {
    return "Run `npm install better-sqlite3` where the app runs";
  }
  return code === "ERR_DLOPEN_FAILED" || /bindings file|\.node\b/.test(message) ? REBUILD : undefined;
}
