export type Value = string | number | Uint8Array | null;
export type Param = Value | readonly string[] | readonly number[];

/** A statement that a callback handed to `run.write`. */
export interface UserWrite {
  sql: string;
  params: readonly unknown[] | Readonly<Record<string, unknown>>;
}

/** The statements of each attempt that shares a transaction. */
export type GroupWrites = readonly (readonly UserWrite[])[];

/**
 * Runs our SQL, which is written once in the subset that SQLite and Postgres share. It has `?` placeholders, and two
 * Postgres forms that SQLite translates: `= ANY(?)` for a list, and `FOR UPDATE [SKIP LOCKED]`.
 */
export interface Reader {
  /** The database's clock, in epoch milliseconds. */
  clock(): Promise<number>;
  /** Queries that are asked together may share a round trip. */
  query<Row>(sql: string, ...params: Param[]): Promise<Row[]>;
}

export interface ReadConnection extends Reader {
  /** Which of these deliveries hold `text`. See `search-pattern.ts`. */
  search(ids: readonly number[], text: string): Promise<number[]>;
}

export interface Transaction extends Reader {
  /** Which row of each running total to add to, so that hosts do not queue for one row. */
  readonly shard: number;
  /** Ascending ids for tasks that this transaction will insert. */
  newTaskIds(count: number): Promise<number[]>;
  /** Puts one or more bodies in `qwh_payloads`, and gives the ids for their deliveries. */
  storeBodies(bodies: readonly Uint8Array[]): Promise<number[]>;
  /** Inserts rows that all have the same columns. `onConflict` is an `ON CONFLICT` clause. */
  insert(table: string, rows: readonly object[], onConflict?: string): Promise<void>;
  /** Sets `columns` from each row, found by its `id`. */
  update(table: string, columns: readonly string[], rows: readonly { id: Value }[]): Promise<void>;
}

/** The hashes of the task ids and keys that a transaction decides about, or `"all"` to run with no other beside it. */
export type Locks = readonly number[] | "all";

/** All that a dialect supplies. Every rule about deliveries, tasks and batches is in `operations/`. */
export interface Database {
  read<Result>(work: (reader: ReadConnection) => Promise<Result>): Promise<Result>;
  /**
   * Runs `writes` and then `work`, and resolves once the transaction is on stable storage. Both may be run again after
   * a deadlock. A fault of the writes' own is thrown as it is, and never as a `StoreUnavailableError`.
   */
  write<Result>(
    locks: Locks,
    work: (transaction: Transaction) => Promise<Result>,
    writes?: GroupWrites,
  ): Promise<Result>;
}
