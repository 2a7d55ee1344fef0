import type { MessagePort } from "node:worker_threads";
import type { HeldLease } from "../store/leases.ts";
import type { OperationName } from "../store/store.ts";
import type { SqliteSettings } from "./sqlite-database.ts";

/** What the host gives the thread at its start. */
export interface ThreadData {
  settings: SqliteSettings;
  /** Where answers go. Unlike the thread's own port, the host can read it without waiting for its event loop. */
  answers: MessagePort;
  exitFlags: Int32Array;
  /** The leases that a thread which died was renewing. */
  leases: HeldLease[];
}

export interface Call {
  id: number;
  name: OperationName | "backup" | "checkpoint" | "close";
  input: unknown;
}

export interface Answer {
  id: number;
  result?: unknown;
  /** An error's class and fields would not survive the crossing. */
  error?: { name: string; message: string };
}
