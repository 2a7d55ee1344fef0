import { statfsSync } from "node:fs";
import type Sqlite from "better-sqlite3";
import type { Param, ReadConnection, Transaction, UserWrite, Value } from "../store/database.ts";
import { hexByte, searchPattern, searchSql } from "../store/search-pattern.ts";
import { codeOf } from "../store/store-error.ts";
import { fromStoredText, toStoredText } from "../store/stored-text.ts";

/** Users may build their SQL afresh for each delivery, so the cache of statements has a limit. */
const MAX_STATEMENTS = 500;
/** A disk with this much free has not just refused a write. */
const ROOM_BYTES = 16 * 2 ** 20;
const SEARCH = searchSql({ bytes: (sql) => `qwh_matches(${sql})`, text: (sql) => `qwh_matches(CAST(${sql} AS BLOB))` });

interface Shape {
  names: string[];
  blank: Record<string, Value>;
}

/** One SQLite connection, speaking the store's SQL. */
export class Session implements Transaction, ReadConnection {
  readonly shard = 0;
  readonly connection: Sqlite.Database;
  readonly #clock: () => number;
  readonly #statements = new Map<string, Sqlite.Statement>();
  readonly #lastIds = new Map<string, number>();
  #pattern = /$^/;

  constructor(connection: Sqlite.Database, clock: () => number) {
    this.connection = connection;
    this.#clock = clock;
    connection.function("qwh_matches", (bytes) =>
      Number(bytes !== null && this.#pattern.test((bytes as Buffer).toString("latin1"))),
    );
  }

  async transact<Result>(
    begin: "BEGIN" | "BEGIN IMMEDIATE",
    work: (session: Session) => Promise<Result>,
    writes: readonly UserWrite[] = [],
  ): Promise<Result> {
    this.#prepare(begin).run();
    try {
      this.#runUserWrites(writes);
      this.#lastIds.clear();
      const result = await work(this);
      this.#prepare("COMMIT").run();
      return result;
    } finally {
      // Some errors roll the transaction back by themselves.
      if (this.connection.inTransaction) this.#prepare("ROLLBACK").run();
    }
  }

  async clock(): Promise<number> {
    return this.#clock();
  }

  async query<Row>(sql: string, ...params: Param[]): Promise<Row[]> {
    const statement = this.#prepare(sql, toSqlite);
    const bindings = params.map((param) =>
      Array.isArray(param) ? JSON.stringify(param.map(toStoredText)) : toStoredText(param),
    );
    if (!statement.reader) {
      statement.run(bindings);
      return [];
    }
    // better-sqlite3 makes arrays much faster than it makes objects.
    const rows = statement.raw().all(bindings) as Value[][];
    const { names, blank } = shapeOf(statement);
    return rows.map((values) => {
      const row = { ...blank };
      for (let index = 0; index < values.length; index++) {
        row[names[index] as string] = fromStoredText(values[index] as Value);
      }
      return row as Row;
    });
  }

  async newTaskIds(count: number): Promise<number[]> {
    return this.#newIds("qwh_tasks", count);
  }

  async storeBodies(bodies: readonly Uint8Array[]): Promise<number[]> {
    const insert = this.#prepare("INSERT INTO qwh_payloads (id, body) VALUES (?, ?)");
    const ids = this.#newIds("qwh_deliveries", bodies.length);
    for (const [position, id] of ids.entries()) insert.run(id, bodies[position]);
    return ids;
  }

  async insert(table: string, rows: readonly object[], onConflict = ""): Promise<void> {
    const columns = Object.keys(rows[0] as object);
    this.#runEach(`INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")}) ${onConflict}`, columns, rows);
  }

  async update(table: string, columns: readonly string[], rows: readonly object[]): Promise<void> {
    this.#runEach(
      `UPDATE ${table} SET ${columns.map((column) => `${column} = ?`)} WHERE id = ?`,
      [...columns, "id"],
      rows,
    );
  }

  async search(ids: readonly number[], text: string): Promise<number[]> {
    this.#pattern = new RegExp(searchPattern(text, hexByte));
    const rows = await this.query<{ id: number }>(SEARCH, ids);
    return rows.map(({ id }) => id);
  }

  #runUserWrites(writes: readonly UserWrite[]): void {
    try {
      for (const { sql, params } of writes) this.#prepare(sql).run(toBindings(sql, params));
    } catch (error) {
      // SQLite has one code for a full disk, which is an outage, and for a table that is out of ids, which is not.
      if (codeOf(error) !== "SQLITE_FULL" || !this.#hasRoom()) throw error;
      throw new Error("SQLITE_FULL, though the disk has room. Has an AUTOINCREMENT column run out of ids?");
    }
  }

  #hasRoom(): boolean {
    if (this.connection.memory) return true;
    const { bavail, bsize } = statfsSync(this.connection.name);
    return bavail * bsize > ROOM_BYTES;
  }

  #newIds(table: string, count: number): number[] {
    const last =
      this.#lastIds.get(table) ?? (this.#prepare(`SELECT coalesce(max(id), 0) FROM ${table}`).pluck().get() as number);
    this.#lastIds.set(table, last + count);
    return Array.from({ length: count }, (_, index) => last + index + 1);
  }

  #runEach(sql: string, columns: readonly string[], rows: readonly object[]): void {
    const statement = this.#prepare(sql);
    for (const row of rows) {
      statement.run(...columns.map((column) => toStoredText((row as Record<string, Value>)[column])));
    }
  }

  #prepare(sql: string, translate?: (sql: string) => string): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      if (this.#statements.size >= MAX_STATEMENTS) this.#statements.clear();
      statement = this.connection.prepare(translate?.(sql) ?? sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

const shapes = new WeakMap<Sqlite.Statement, Shape>();

/** Rows that are copied from one blank share a hidden class, where wide ones built key by key would be dictionaries. */
function shapeOf(statement: Sqlite.Statement): Shape {
  let shape = shapes.get(statement);
  if (!shape) {
    const names = statement.columns().map(({ name }) => name);
    shape = { names, blank: Object.fromEntries(names.map((name) => [name, null])) };
    shapes.set(statement, shape);
  }
  return shape;
}

/** A write transaction has the whole file to itself, so row locks mean nothing here. */
function toSqlite(sql: string): string {
  return sql.replaceAll("= ANY(?)", "IN (SELECT value FROM json_each(?))").replace(/ FOR UPDATE( SKIP LOCKED)?/g, "");
}

/** Takes the forms that `pg` takes too, so that a statement can move between the stores: `$1`, booleans and dates. */
function toBindings(sql: string, params: UserWrite["params"]): unknown {
  const toValue = (value: unknown): unknown => {
    if (value instanceof Date) return value.toISOString();
    if (typeof value === "boolean") return BigInt(value);
    // better-sqlite3 binds every number as a float, which a text column would store as "1.0".
    return Number.isSafeInteger(value) ? BigInt(value as number) : value;
  };
  if (!Array.isArray(params)) {
    return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, toValue(value)]));
  }
  const isNumbered = /[$?]\d/.test(sql.replace(/'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\//g, ""));
  return isNumbered
    ? Object.fromEntries(params.map((value, index) => [index + 1, toValue(value)]))
    : params.map(toValue);
}
