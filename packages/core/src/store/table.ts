import type { Param, Transaction } from "./database.ts";

/** The rows of one table that a transaction has read or made, and which of them it has yet to write. */
export class Table<Row extends { id: number | string }> {
  readonly #transaction: Transaction;
  readonly #name: string;
  readonly #known = new Map<Row["id"], Row>();
  readonly #added = new Set<Row>();
  readonly #changed = new Set<Row>();
  readonly #changedColumns = new Set<string>();

  constructor(transaction: Transaction, name: string) {
    this.#transaction = transaction;
    this.#name = name;
  }

  /** Locks the rows that it finds. A row that is already known comes back as the same object, changes included. */
  find(where: string, ...params: Param[]): Promise<Row[]> {
    return this.#select(`${where} FOR UPDATE`, params);
  }

  /** Like `find`, but passes over rows that another transaction holds. */
  take(where: string, ...params: Param[]): Promise<Row[]> {
    return this.#select(`${where} FOR UPDATE SKIP LOCKED`, params);
  }

  /** Makes these rows available to `get`. They are locked in order, so that two hosts do not deadlock. */
  async load(ids: Iterable<Row["id"]>): Promise<void> {
    const unknown = [...ids].filter((id) => !this.#known.has(id));
    if (unknown.length > 0) await this.find("id = ANY(?) ORDER BY id", unknown as number[] | string[]);
  }

  get(id: Row["id"]): Row | undefined {
    return this.#known.get(id);
  }

  /** For a row that the transaction has written by other means. */
  remember(row: Row): void {
    this.#known.set(row.id, row);
  }

  add(row: Row): void {
    this.remember(row);
    this.#added.add(row);
  }

  change(row: Row, changes: Partial<Row>): void {
    if (!this.#added.has(row)) {
      this.#changed.add(row);
      // Naming a column in an UPDATE rewrites its indexes, even when the value is the same.
      for (const column in changes) if (row[column] !== changes[column]) this.#changedColumns.add(column);
    }
    Object.assign(row, changes);
  }

  async delete(rows: readonly Pick<Row, "id">[]): Promise<void> {
    const ids = rows.map(({ id }) => id) as number[] | string[];
    if (ids.length > 0) await this.#transaction.query(`DELETE FROM ${this.#name} WHERE id = ANY(?)`, ids);
  }

  async save(): Promise<void> {
    if (this.#added.size > 0) await this.#transaction.insert(this.#name, [...this.#added]);
    if (this.#changedColumns.size > 0) {
      await this.#transaction.update(this.#name, [...this.#changedColumns].sort(), [...this.#changed]);
    }
    this.#added.clear();
    this.#changed.clear();
    this.#changedColumns.clear();
  }

  async #select(where: string, params: Param[]): Promise<Row[]> {
    const rows = await this.#transaction.query<Row>(`SELECT * FROM ${this.#name} WHERE ${where}`, ...params);
    return rows.map((row) => {
      if (!this.#known.has(row.id)) this.#known.set(row.id, row);
      return this.#known.get(row.id) as Row;
    });
  }
}
