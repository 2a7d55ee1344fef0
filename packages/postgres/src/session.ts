import {
  type GroupWrites,
  hexByte,
  type Param,
  type ReadConnection,
  searchPattern,
  searchSql,
  type Transaction,
  toStoredText,
} from "@querying-webhooks/core/internal";
import type pg from "pg";
import { PROMPT_MS } from "./connections.ts";
import { Pipeline, type Statement } from "./pipeline.ts";
import type { Translator } from "./translator.ts";

/** Past the server's own timeout, so this fires only when the network has gone silent. */
const SILENCE_TIMEOUT_MS = 12_000;
/** Two groups that want the same rows would otherwise stall until the server looks for a deadlock, a second later. */
const GROUP_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '20ms'";
const ROWS_PER_STATEMENT = 5000;
const NOW = "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT) AS now";
const BACKSLASH = 0x5c;
const SEARCH = searchSql({
  bytes: (sql) => `encode(${sql}, 'escape') ~ ?`,
  text: (sql) => `encode(convert_to(${sql}, 'UTF8'), 'escape') ~ ?`,
});

const unparsed = { getTypeParser: () => String } as pg.CustomTypesConfig;

/**
 * One transaction on one Postgres connection, speaking the store's SQL. A statement whose rows nobody wants waits to
 * travel with the next that somebody does, and queries that are asked together share a round trip.
 */
export class Session implements Transaction, ReadConnection {
  readonly shard: number;
  /** Whether the server has answered yet. */
  hasBegun = false;
  readonly #client: pg.PoolClient;
  readonly #translator: Translator;
  readonly #isImpatient: boolean;
  readonly #clock: (() => number) | undefined;
  #waiting: Statement[] = [];
  #trip: Promise<unknown[][]> | undefined;

  /** `clock` stands in for the server's, in tests. */
  constructor(
    client: pg.PoolClient,
    translator: Translator,
    shard: number,
    isImpatient: boolean,
    clock?: () => number,
  ) {
    this.#client = client;
    this.#translator = translator;
    this.shard = shard;
    this.#isImpatient = isImpatient;
    this.#clock = clock;
  }

  async clock(): Promise<number> {
    const [row] = await this.query<{ now: number }>(NOW);
    return this.#clock?.() ?? (row?.now as number);
  }

  query<Row>(sql: string, ...params: Param[]): Promise<Row[]> {
    const position = this.#waiting.push({ text: this.#translator.translate(sql), params }) - 1;
    return this.flush().then((results) => results[position] as Row[]);
  }

  /** Adds statements, as they are, to the next round trip. */
  enqueue(...statements: string[]): void {
    for (const text of statements) this.#waiting.push({ text });
  }

  flush(): Promise<unknown[][]> {
    this.#trip ??= Promise.resolve().then(() => this.#send());
    return this.#trip;
  }

  /** Runs statements that have no parameters, at once and ahead of any that are waiting, and gives the rows of the last. */
  async script(text: string, timeoutMs: number = SILENCE_TIMEOUT_MS): Promise<unknown[]> {
    const results = await this.#client.query({ text, types: unparsed, query_timeout: timeoutMs } as pg.QueryConfig);
    return [results].flat().at(-1)?.rows ?? [];
  }

  async migrate(sql: string): Promise<void> {
    await this.script(this.#translator.translate(sql));
  }

  async newTaskIds(count: number): Promise<number[]> {
    const sql = `SELECT ${nextId("?")} AS id FROM generate_series(1, ?)`;
    return idsOf(await this.query(sql, this.#sequenceOf("qwh_tasks"), count));
  }

  /** Bytes travel as they are only when each is a parameter of its own. In an array or in JSON they would be hex. */
  async storeBodies(bodies: readonly Uint8Array[]): Promise<number[]> {
    const sql = `INSERT INTO qwh_payloads (id, body) VALUES ${bodies.map((_, index) => `(${nextId("$1")}, $${index + 2})`)} RETURNING id`;
    return idsOf(await this.query(sql, this.#sequenceOf("qwh_deliveries"), ...bodies));
  }

  insert(table: string, rows: readonly object[], onConflict = ""): Promise<void> {
    const columns = Object.keys(rows[0] as object);
    const sql = `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, ?) ${onConflict}`;
    return this.#write(rows, (some) => [sql, toJson(some, columns)]);
  }

  update(table: string, columns: readonly string[], rows: readonly { id: string | number }[]): Promise<void> {
    const sql = `UPDATE ${table} AS old SET ${columns.map((column) => `${column} = new.${column}`)}
      FROM json_populate_recordset(NULL::${table}, ?) AS new WHERE old.id = new.id AND old.id = ANY(?)`;
    return this.#write(rows, (some) => [sql, toJson(some, ["id", ...columns]), some.map(({ id }) => id) as number[]]);
  }

  /**
   * Runs callbacks' statements before the transaction takes any lock of the inbox's. So a slow one holds up no
   * arrival, redelivery or lease renewal.
   */
  async runUserWrites(writes: GroupWrites): Promise<void> {
    if (writes.length > 1) this.enqueue(GROUP_LOCK_TIMEOUT);
    await this.flush();
    for (const { sql, params } of writes.flat()) {
      if (!Array.isArray(params)) throw new TypeError("On Postgres, parameters are an array, for $1, $2 and so on.");
      // The extended protocol takes one statement only, so none can smuggle in a COMMIT.
      await this.#client.query({
        text: sql,
        values: params,
        queryMode: "extended",
        types: unparsed,
        query_timeout: SILENCE_TIMEOUT_MS,
      } as pg.QueryConfig);
    }
    // Left until the commit, a deferred constraint would be checked under our locks.
    await this.script("SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL lock_timeout TO DEFAULT");
  }

  async search(ids: readonly number[], text: string): Promise<number[]> {
    const pattern = searchPattern(text, escapedByte);
    return idsOf(await this.query(SEARCH, ids, pattern, pattern));
  }

  /** Resolves with whether the connection is still sound. */
  rollBack(): Promise<boolean> {
    return this.script("ROLLBACK", PROMPT_MS).then(
      () => true,
      () => false,
    );
  }

  #sequenceOf(table: string): string {
    return `${this.#translator.translate(table)}_id_seq`;
  }

  async #send(): Promise<unknown[][]> {
    this.#trip = undefined;
    const begun = (): void => {
      this.hasBegun = true;
    };
    const pipeline = this.#client.query(new Pipeline(this.#waiting.splice(0), this.hasBegun ? undefined : begun));
    const giveUp = (): void => pipeline.handleError(new Error("the server does not answer"));
    const silence = setTimeout(giveUp, SILENCE_TIMEOUT_MS);
    const impatience = this.#isImpatient ? setTimeout(() => this.hasBegun || giveUp(), PROMPT_MS) : undefined;
    try {
      return await pipeline.results;
    } finally {
      clearTimeout(silence);
      clearTimeout(impatience);
    }
  }

  async #write<Row>(
    rows: readonly Row[],
    statementFor: (some: Row[]) => [sql: string, ...params: Param[]],
  ): Promise<void> {
    for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
      // Each part of a large write has a round trip, and so a time limit, of its own.
      if (start > 0) await this.flush();
      const [sql, ...params] = statementFor(rows.slice(start, start + ROWS_PER_STATEMENT));
      this.#waiting.push({ text: this.#translator.translate(sql), params });
    }
  }
}

function nextId(sequence: string): string {
  return `nextval(CAST(${sequence} AS REGCLASS))`;
}

function idsOf(rows: readonly { id: number }[]): number[] {
  return rows.map(({ id }) => id);
}

function toJson(rows: readonly object[], columns: readonly string[]): string {
  return JSON.stringify(
    rows.map((row) => {
      const stored: Record<string, unknown> = {};
      for (const column of columns) stored[column] = toStoredText(Reflect.get(row, column)) ?? undefined;
      return stored;
    }),
  );
}

/** Matches a byte as `encode(bytes, 'escape')` writes it. That takes any bytes, where `convert_from` needs valid text. */
function escapedByte(byte: number): string {
  if (byte === BACKSLASH) return "\\\\\\\\";
  return byte === 0 || byte > 127 ? `\\\\${byte.toString(8).padStart(3, "0")}` : hexByte(byte);
}
