import { statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { Database, GroupWrites, Locks, ReadConnection, Transaction } from "../store/database.ts";
import { Chore } from "../support/chore.ts";
import { ExitGuard } from "./exit-guard.ts";
import { isBusy, isOutage, unavailable } from "./faults.ts";
import { MEMORY, type OpenSettings, openForReading, openForWriting } from "./open.ts";
import { Session } from "./session.ts";

export interface SqliteSettings extends OpenSettings {
  role: "writer" | "reader";
}

/** Long enough to outlast another program's slow transaction, and short enough to answer 503 in time. */
const LOCK_WAIT_MS = 12_000;

/** The SQLite dialect. Its calls block, so it lives in a thread of its own. */
export class SqliteDatabase implements Database {
  readonly #settings: SqliteSettings;
  readonly #guard: ExitGuard;
  readonly #clock: () => number;
  #session: Session | undefined;
  #inode: number | undefined;
  readonly #turns = new Chore();
  #isClosed = false;

  constructor(settings: SqliteSettings, guard: ExitGuard = new ExitGuard(), clock: () => number = Date.now) {
    this.#settings = settings;
    this.#guard = guard;
    this.#clock = clock;
  }

  read<Result>(work: (reader: ReadConnection) => Promise<Result>): Promise<Result> {
    return this.#whenUnlocked((session) => session.transact("BEGIN", work));
  }

  write<Result>(
    _locks: Locks,
    work: (transaction: Transaction) => Promise<Result>,
    writes: GroupWrites = [],
  ): Promise<Result> {
    return this.#whenUnlocked((session) => {
      // A commit to a file that has been unlinked would succeed, and vanish with the process.
      if (this.#inode !== this.#currentInode()) {
        throw unavailable(
          this.#settings.path,
          new Error("it was removed or replaced while the app was running. Restart the app"),
        );
      }
      return session.transact("BEGIN IMMEDIATE", work, writes.flat());
    });
  }

  /** `VACUUM INTO` copies one snapshot, so writers carry on meanwhile. */
  backup(file: string): Promise<void> {
    return this.#whenUnlocked(async ({ connection }) => {
      try {
        connection.prepare("VACUUM INTO ?").run(file);
      } catch (error) {
        // Without its code, a fault of the copy's disk is not taken for an outage of the store.
        throw isBusy(error) ? error : new Error((error as Error).message);
      }
    });
  }

  /** Copies the WAL into the file, as far as it can without waiting for anyone. */
  checkpoint(): Promise<void> {
    return this.#whenUnlocked(async ({ connection }) => {
      connection.pragma("wal_checkpoint(PASSIVE)");
    });
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#inTurn(async () => {
      this.#session?.connection.close();
    });
  }

  async #whenUnlocked<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    const deadline = performance.now() + LOCK_WAIT_MS;
    for (;;) {
      try {
        return await this.#inTurn(() => work(this.#open()));
      } catch (error) {
        if (!isBusy(error) || performance.now() > deadline) {
          throw isOutage(error) ? unavailable(this.#settings.path, error) : error;
        }
        await setImmediate();
      }
    }
  }

  /** Operations are async for the sake of Postgres, so two could otherwise interleave on the one connection. */
  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#turns.run(() => this.#guard.around(work));
  }

  #open(): Session {
    const { path, role } = this.#settings;
    if (this.#isClosed) throw unavailable(path, new Error("the inbox is closed"));
    if (this.#session) return this.#session;
    try {
      this.#session = new Session((role === "writer" ? openForWriting : openForReading)(this.#settings), this.#clock);
    } catch (error) {
      throw isBusy(error) ? error : unavailable(path, error);
    }
    this.#inode = this.#currentInode();
    return this.#session;
  }

  #currentInode(): number | undefined {
    const { path } = this.#settings;
    return path === MEMORY ? undefined : statSync(path, { throwIfNoEntry: false })?.ino;
  }
}
