import type { Database } from "../database.ts";
import type { BatchRow, TaskRow, TaskState } from "../rows.ts";
import { type Batch, type BatchTask, toBatch, toBatchTask } from "../views/batch.ts";
import { fromJson, type Page, toPage } from "../views/values.ts";

type Row = BatchRow & { context: string | null };

const BATCHES = `SELECT batch.*, (SELECT context FROM qwh_batch_contexts WHERE id = batch.id) AS context
  FROM qwh_batches AS batch`;

export function batch(database: Database, id: string): Promise<Batch | undefined> {
  return database.read(async (reader) => {
    const [row] = await reader.query<Row>(`${BATCHES} WHERE id = ?`, id);
    return row && toBatch(row, row.context);
  });
}

/** Newest first. A cursor is a batch's creation time, a colon and its id. */
export function batches(
  database: Database,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<Page<Batch>> {
  const [, createdAt = Number.MAX_SAFE_INTEGER, id = ""] = /^(\d+):(.*)$/s.exec(cursor ?? "") ?? [];
  return database.read(async (reader) => {
    const sql = `${BATCHES} WHERE (created_at, id) < (?, ?) ORDER BY created_at DESC, id DESC LIMIT ?`;
    const rows = await reader.query<Row>(sql, Number(createdAt), id, limit + 1);
    return toPage(
      rows,
      limit,
      (row) => toBatch(row, row.context),
      (row) => `${row.created_at}:${row.id}`,
    );
  });
}

export interface TaskQuery {
  batchId: string;
  state?: TaskState;
  limit: number;
  after: number;
}

/** In the order that they were given. */
export function tasks(database: Database, { batchId, state, limit, after }: TaskQuery): Promise<Page<BatchTask>> {
  return database.read(async (reader) => {
    const [owner] = await reader.query<Row>(`${BATCHES} WHERE id = ?`, batchId);
    if (!owner || (state && owner[state] === 0)) return { items: [], nextCursor: null };
    const sql =
      "SELECT * FROM qwh_tasks WHERE batch_id = ? AND id > ? AND state = coalesce(?, state) ORDER BY id LIMIT ?";
    const rows = await reader.query<TaskRow>(sql, batchId, after, state ?? null, limit + 1);
    const context = fromJson(owner.context);
    return toPage(
      rows,
      limit,
      (row) => toBatchTask(row, context),
      (row) => String(row.id),
    );
  });
}
