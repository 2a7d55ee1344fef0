interface Identifiable {
  task_id: string | null;
  key: string | null;
}

/** Rows that were found by hash, looked up by their exact task id or key. */
export class Index<Row extends Identifiable> {
  readonly #byTaskId = new Map<string | null, Row[]>();
  readonly #byKey = new Map<string | null, Row[]>();

  constructor(rows: Iterable<Row>) {
    for (const row of rows) this.add(row);
  }

  add(row: Row): void {
    if (row.task_id !== null) append(this.#byTaskId, row.task_id, row);
    if (row.key !== null) append(this.#byKey, row.key, row);
  }

  withTaskId(taskId: string | null): readonly Row[] {
    return this.#byTaskId.get(taskId) ?? [];
  }

  withKey(key: string | null): readonly Row[] {
    return this.#byKey.get(key) ?? [];
  }
}

function append<Row>(map: Map<string | null, Row[]>, name: string, row: Row): void {
  const rows = map.get(name);
  if (!rows) map.set(name, [row]);
  else if (!rows.includes(row)) rows.push(row);
}

/** The hashes that are not null, for an `= ANY(?)`. */
export function present(hashes: readonly (number | null)[]): number[] {
  return hashes.filter((hash) => hash !== null);
}
