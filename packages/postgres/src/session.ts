import {
  fromStoredText,
  hexByte,
  type Param,
  type ReadConnection,
  searchPattern,
  searchSql,
  type Transaction,
  toStoredText,
  type UserWrite,
} from "@querying-webhooks/core/internal";
import pg from "pg";
import type { Translator } from "./translator.ts";

/** Past the server's own timeout, so this fires only when the network has gone silent. */
const SILENCE_TIMEOUT_MS = 12_000;
const ROLLBACK_TIMEOUT_MS = 2000;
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

/** Asks for the transaction to be run again, with these statements before any of ours. */
export class WritesGoFirst extends Error {
  readonly writes: readonly UserWrite[];

  constructor(writes: readonly UserWrite[]) {
    super();
    this.writes = writes;
  }
}

/** One transaction on one Postgres connection, speaking the store's SQL. No statement is prepared by name. */
export class Session implements Transaction, ReadConnection {
  readonly shard: number;
  now = 0;
  readonly #client: pg.PoolClient;
  readonly #translator: Translator;
  /** Statements that have run, and whose claims have yet to be confirmed. */
  #unconfirmed: readonly UserWrite[] = [];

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
  script<Row>(text: string): Promise<Row[]> {
    return this.#send({ text });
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
  async runFirst(writes: readonly UserWrite[]): Promise<void> {
    for (const { sql, params } of writes) {
      if (!Array.isArray(params)) throw new TypeError("On Postgres, parameters are an array, for $1, $2 and so on.");
      // The extended protocol takes one statement only, so none can smuggle in a COMMIT.
      await this.#send({ text: sql, values: params, queryMode: "extended", types: unparsed });
    }
    // Left until the commit, a deferred constraint would be checked under our locks.
    await this.script("SET CONSTRAINTS ALL IMMEDIATE");
    this.#unconfirmed = writes;
  }

  /** The claims are locked by now. The transaction goes on only if it began with exactly the writes that they allow. */
  async runUserWrites(writes: readonly UserWrite[]): Promise<void> {
    const ran = this.#unconfirmed;
    if (writes.length !== ran.length || writes.some((write, position) => write !== ran[position]))
      throw new WritesGoFirst(writes);
    this.#unconfirmed = [];
  }

  async search(ids: readonly number[], text: string): Promise<number[]> {
    const pattern = searchPattern(text, escapedByte);
    const rows = await this.query<{ id: number }>(SEARCH, ids, pattern, pattern);
    return rows.map(({ id }) => id);
  }

  async commit(): Promise<void> {
    if (this.#unconfirmed.length > 0) throw new WritesGoFirst([]);
    await this.script("COMMIT");
  }

  /** Resolves with whether the connection is still sound. */
  rollBack(): Promise<boolean> {
    return this.#send({ text: "ROLLBACK", query_timeout: ROLLBACK_TIMEOUT_MS }).then(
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
