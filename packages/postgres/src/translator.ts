import pg from "pg";

/** An index has `_by_` in its name, and takes the schema of its table. */
const TABLE = /\bqwh_(?!\w+_by_)\w+/g;
/**
 * With no statistics yet, the planner expects fewer rows than a limit that it can see, and sorts a whole backlog to take
 * its head. A limit that it cannot see makes it read the index in order.
 */
const HIDDEN_LIMIT = "LIMIT (SELECT CAST(? AS BIGINT))";
const MAX_CACHED = 500;

/** Turns the store's SQL into Postgres's. Tables are named in full, since a pooled connection keeps no `search_path`. */
export class Translator {
  readonly #schema: string;
  readonly #cache = new Map<string, string>();

  constructor(schema: string) {
    this.#schema = pg.escapeIdentifier(schema);
  }

  translate(sql: string): string {
    let text = this.#cache.get(sql);
    if (text === undefined) {
      let position = 0;
      text = sql
        .replaceAll("LIMIT ?", HIDDEN_LIMIT)
        .replaceAll("?", () => `$${++position}`)
        .replace(TABLE, (table) => `${this.#schema}.${table}`);
      if (this.#cache.size >= MAX_CACHED) this.#cache.clear();
      this.#cache.set(sql, text);
    }
    return text;
  }
}
