import {
  fromStoredText,
  type GroupWrites,
  hexByte,
  type Param,
  type ReadConnection,
  searchPattern,
  searchSql,
  type Transaction,
  toStoredText,
} from "@querying-webhooks/core/internal";
import pg from "pg";
import { PROMPT_MS } from "./connections.ts";
import type { Translator } from "./translator.ts";

/** Past the server's own timeout, so this fires only when the network has gone silent. */
const SILENCE_TIMEOUT_MS = 12_000;
/** Two groups that want the same rows would otherwise stall until the server looks for a deadlock, a second later. */
const GROUP_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '20ms'";
const ROWS_PER_STATEMENT = 5000;
const BACKSLASH = 0x5c;
const SEARCH = searchSql({
  bytes: (sql) => `encode(${sql}, 'escape') ~ ?`,
  text: (sql) => `encode(convert_to(${sql}, 'UTF8'), 'escape') ~ ?`,
});

const { BOOL, BYTEA, INT4, INT8 } = pg.types.builtins;
const PARSERS: Record<number, (text: string) => unknown> = {
  [BOOL]: (text) => text === "t",
  [BYTEA]: (text) => Buffer.from(text.slice("\\x".length), "hex"),
  [INT4]: Number,
  [INT8]: Number,
};
// Given with each query, so that the app's own type parsers neither affect ours nor are affected by them.
const types = { getTypeParser: (type: number) => PARSERS[type] ?? fromStoredText } as pg.CustomTypesConfig;
const unparsed = { getTypeParser: () => String } as pg.CustomTypesConfig;

/** One transaction on one Postgres connection, speaking the store's SQL. No statement is prepared by name. */
export class Session implements Transaction, ReadConnection {
  readonly shard: number;
  now = 0;
  readonly #client: pg.PoolClient;
  readonly #translator: Translator;

  constructor(client: pg.PoolClient, translator: Translator, shard: number) {
    this.#client = client;
    this.#translator = translator;
    this.shard = shard;
  }

  async clock(): Promise<number> {
    return this.now;
  }

  query<Row>(sql: string, ...params: Param[]): Promise<Row[]> {
    const values = params.map((param) => (Array.isArray(param) ? param.map(toStoredText) : toStoredText(param)));
    return this.#send({ text: this.#translator.translate(sql), values });
  }

  /** Runs statements as they are, in one round trip, and gives the rows of the last. */
  script<Row>(text: string, timeoutMs: number = SILENCE_TIMEOUT_MS): Promise<Row[]> {
    return this.#send({ text, query_timeout: timeoutMs });
  }

  async newIds(table: string, count: number): Promise<number[]> {
    const sql = "SELECT nextval(CAST(? AS REGCLASS)) AS id FROM generate_series(1, ?)";
    const sequence = `${this.#translator.translate(table)}_id_seq`;
    return (await this.query<{ id: number }>(sql, sequence, count)).map(({ id }) => id);
  }

  async insert(table: string, rows: readonly object[], onConflict = ""): Promise<void> {
    const columns = Object.keys(rows[0] as object);
    for (const some of chunks(rows)) {
      if (columns.includes("body")) {
        // Bytes travel as they are only when each is a parameter of its own. In an array or in JSON they would be hex.
        const tuples = some.map(() => `(${columns.map(() => "?")})`);
        await this.query(`INSERT INTO ${table} (${columns}) VALUES ${tuples}`, ...some.flatMap(Object.values));
      } else {
        const source = `SELECT ${columns} FROM json_populate_recordset(NULL::${table}, ?)`;
        await this.query(`INSERT INTO ${table} (${columns}) ${source} ${onConflict}`, toJson(some, columns));
      }
    }
  }

  async update(table: string, columns: readonly string[], rows: readonly { id: string | number }[]): Promise<void> {
    const sql = `UPDATE ${table} AS old SET ${columns.map((column) => `${column} = new.${column}`)}
      FROM json_populate_recordset(NULL::${table}, ?) AS new WHERE old.id = new.id AND old.id = ANY(?)`;
    for (const some of chunks(rows))
      await this.query(sql, toJson(some, ["id", ...columns]), some.map(({ id }) => id) as number[]);
  }

  /**
   * Runs callbacks' statements before the transaction takes any lock of the inbox's. So a slow one holds up no
   * arrival, redelivery or lease renewal.
   */
  async runUserWrites(writes: GroupWrites): Promise<void> {
    if (writes.length > 1) await this.script(GROUP_LOCK_TIMEOUT);
    for (const { sql, params } of writes.flat()) {
      if (!Array.isArray(params)) throw new TypeError("On Postgres, parameters are an array, for $1, $2 and so on.");
      // The extended protocol takes one statement only, so none can smuggle in a COMMIT.
      await this.#send({ text: sql, values: params, queryMode: "extended", types: unparsed });
    }
    // Left until the commit, a deferred constraint would be checked under our locks.
    await this.script("SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL lock_timeout TO DEFAULT");
  }

  async search(ids: readonly number[], text: string): Promise<number[]> {
    const pattern = searchPattern(text, escapedByte);
    const rows = await this.query<{ id: number }>(SEARCH, ids, pattern, pattern);
    return rows.map(({ id }) => id);
  }

  /** Resolves with whether the connection is still sound. */
  rollBack(): Promise<boolean> {
    return this.#send({ text: "ROLLBACK", query_timeout: PROMPT_MS }).then(
      () => true,
      () => false,
    );
  }

  async #send<Row>(query: pg.QueryConfig & { queryMode?: "extended"; query_timeout?: number }): Promise<Row[]> {
    const results = await this.#client.query({ types, query_timeout: SILENCE_TIMEOUT_MS, ...query } as pg.QueryConfig);
    return [results].flat().at(-1)?.rows as Row[];
  }
}

function* chunks<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT)
    yield rows.slice(start, start + ROWS_PER_STATEMENT);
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
