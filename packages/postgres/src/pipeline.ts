import { deferred, fromStoredText, type Param, toStoredText } from "@querying-webhooks/core/internal";
import pg from "pg";

export interface Statement {
  text: string;
  params?: readonly Param[];
}

type Row = Record<string, unknown>;

const { BOOL, BYTEA, INT4, INT8 } = pg.types.builtins;
// Our own, so that the app's type parsers neither affect us nor are affected by us.
const PARSERS: Record<number, (text: string) => unknown> = {
  [BOOL]: (text) => text === "t",
  [BYTEA]: (text) => Buffer.from(text.slice("\\x".length), "hex"),
  [INT4]: Number,
  [INT8]: Number,
};

/**
 * Several statements in one round trip, through the interface that `pg` gives to cursors and streams. They run in
 * order, and the first to fail ends the rest. None is prepared by name, so nothing stays on the connection.
 */
export class Pipeline extends pg.Query {
  /** `pg` sets this where the pool has a `query_timeout`, and calling it stops that timer. */
  declare callback?: (error?: Error) => void;
  readonly #statements: readonly Statement[];
  readonly #done = deferred<Row[][]>();
  readonly #results: Row[][] = [];
  readonly #onFirstAnswer: (() => void) | undefined;
  #rows: Row[] = [];
  #columns: { name: string; parse(text: string): unknown }[] = [];
  #blank: Row = {};

  /** With `onFirstAnswer`, the server is asked to answer the first statement without waiting for the rest. */
  constructor(statements: readonly Statement[], onFirstAnswer?: () => void) {
    // Before 8.19, `pg` calls this callback even if there is none.
    super("", () => {});
    this.#statements = statements;
    this.#onFirstAnswer = onFirstAnswer;
  }

  /** The rows of each statement. */
  get results(): Promise<Row[][]> {
    return this.#done.promise;
  }

  override submit = (connection: pg.Connection): void => {
    connection.stream.cork();
    for (const [position, { text, params = [] }] of this.#statements.entries()) {
      connection.parse({ name: "", text, types: [] }, true);
      connection.bind({ values: params.map(toWire) }, true);
      connection.describe({ type: "P" }, true);
      connection.execute({}, true);
      if (position === 0 && this.#onFirstAnswer) connection.flush();
    }
    connection.sync();
    connection.stream.uncork();
  };

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.#columns = fields.map(({ name, dataTypeID }) => ({ name, parse: PARSERS[dataTypeID] ?? fromStoredText }));
    this.#blank = Object.fromEntries(fields.map(({ name }) => [name, null]));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row = { ...this.#blank };
    for (const [index, { name, parse }] of this.#columns.entries()) {
      const text = fields[index];
      if (typeof text === "string") row[name] = parse(text);
    }
    this.#rows.push(row);
  }

  handleCommandComplete(): void {
    if (this.#results.push(this.#rows) === 1) this.#onFirstAnswer?.();
    this.#rows = [];
  }

  handleError(error: Error): void {
    this.callback?.(error);
    this.#done.reject(error);
  }

  handleReadyForQuery(): void {
    this.callback?.();
    this.#done.resolve(this.#results);
  }
}

/** Bytes go as they are, and everything else as text. */
function toWire(param: Param): Buffer | string | null {
  if (param === null) return null;
  if (param instanceof Uint8Array) return Buffer.from(param.buffer, param.byteOffset, param.byteLength);
  if (typeof param !== "object") return String(toStoredText(param));
  return `{${param.map((item) => (typeof item === "number" ? item : `"${toStoredText(item).replace(/["\\]/g, "\\$&")}"`))}}`;
}
