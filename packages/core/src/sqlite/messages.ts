import type { HeldLease } from "../store/leases.ts";
import type { OperationName } from "../store/store.ts";
import type { SqliteSettings } from "./sqlite-database.ts";

/** What the host gives the thread at its start. */
export interface ThreadData {
  settings: SqliteSettings;
  exitFlags: Int32Array;
  /** The leases that a thread which died was renewing. */
  leases: HeldLease[];
}

export interface Call {
  id: number;
  name: OperationName | "backup" | "close";
  input: unknown;
}

export interface Answer {
  id: number;
  result?: unknown;
  /** An error's class and fields would not survive the crossing. */
  error?: { name: string; message: string };
}
