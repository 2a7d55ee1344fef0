import type { Database } from "./database.ts";
import { commit } from "./operations/commit.ts";
import { expire } from "./operations/expire.ts";
import { countWrongSecrets, introduce, meta } from "./operations/introduce.ts";
import { find, load, scan, summaries } from "./operations/list.ts";
import { discard, replay } from "./operations/mend.ts";
import { openBatch } from "./operations/open-batch.ts";
import { cancel, claimSends, countUnsent, recordSends } from "./operations/outbox.ts";
import { peek } from "./operations/peek.ts";
import { claimPolls, hurryPolls, recordPolls } from "./operations/polls.ts";
import { prune } from "./operations/prune.ts";
import { batch, batches, tasks } from "./operations/read-batches.ts";
import { activity, stats } from "./operations/stats.ts";

/** Reads on an operator's behalf. A store keeps them away from the connection that acknowledges deliveries. */
export const queries = { scan, find, summaries, load, stats, activity, batch, batches, tasks };

export const operations = {
  ...{ introduce, meta, peek, commit, countWrongSecrets },
  ...{ replay, discard, prune },
  ...{ openBatch, cancel, expire, claimSends, recordSends, countUnsent, claimPolls, recordPolls, hurryPolls },
  ...queries,
};

export type OperationName = keyof typeof operations;

export type Operations = {
  [Name in OperationName]: (typeof operations)[Name] extends (database: Database, ...input: infer Input) => infer Result
    ? (...input: Input extends [infer First, ...unknown[]] ? [First] : []) => Result
    : never;
};

/**
 * The Store contract: every operation, bound to a database. Inputs and results are plain data, so that they can cross
 * to a thread. Any call opens the database if need be, and rejects with `StoreUnavailableError` if it is out of reach.
 */
export interface Store extends Operations {
  /** Whether one commit can proceed while another waits. */
  readonly isConcurrent: boolean;
  /** Settles the calls that have been answered, without waiting for the event loop to come round to them. */
  collect?(): void;
  backup(file: string): Promise<void>;
  close(): Promise<void>;
}

export interface StoreSettings {
  /** False for a tool that visits the app's database: it neither creates nor migrates it. */
  mayMigrate: boolean;
}

/** A place to keep the inbox other than a SQLite file, as made by `postgresStore()`. */
export interface StoreFactory {
  readonly dialect: string;
  /** @internal */
  createStore(settings: StoreSettings): Store;
}

export function bindOperations(call: (name: OperationName, input: unknown) => Promise<unknown>): Operations {
  const names = Object.keys(operations) as OperationName[];
  return Object.fromEntries(names.map((name) => [name, (input: unknown) => call(name, input)])) as Operations;
}
