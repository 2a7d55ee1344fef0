import type { Database, Param, Reader } from "../database.ts";
import { type DeliveryRow, identityHash, isFromProvider, type State } from "../rows.ts";
import { type Kind, kindsIn, readTotals } from "../totals.ts";
import { type DeliverySummary, type DeliveryWithPayload, toSummary } from "../views/delivery.ts";

export interface Scan {
  state?: State;
  status?: string;
  taskType?: string;
  batchId?: string;
  search?: string;
  /** Epoch milliseconds. */
  since?: number;
  until?: number;
  /** Only deliveries with a lower id. */
  before?: number;
  /** How many deliveries to look at. A search returns those of them that match. */
  limit: number;
}

export interface Scanned {
  items: DeliverySummary[];
  /** The `before` that goes on from here, or null at the end. */
  next: number | null;
}

/** SQLite allows 500 terms in a UNION. */
const KINDS_PER_QUERY = 100;
const NOT_A_FINISHED_NOTICE = "NOT (status = 'SETTLED' AND state = 'done')";

/** One step of a listing, newest first. */
export function scan(database: Database, filter: Scan): Promise<Scanned> {
  return database.read(async (reader) => {
    const { since = 0, until } = filter;
    const before = filter.before ?? (until === undefined ? Number.MAX_SAFE_INTEGER : await firstIdAt(reader, until));
    const ids = await candidates(reader, filter, before);
    const last = ids.length === filter.limit ? (ids.at(-1) as number) : null;
    const matches = filter.search ? await reader.search(ids, filter.search) : ids;
    const rows = await rowsWithIds(reader, matches);

    // Ids follow the order of arrival, so the listing ends at the first delivery that is too old.
    const sql = "SELECT id FROM qwh_deliveries WHERE id = ? AND received_at < ?";
    const isOver = last === null || (since > 0 && (await reader.query(sql, last, since)).length > 0);
    return { items: rows.filter((row) => row.received_at >= since).map(toSummary), next: isOver ? null : last };
  });
}

/** Bisects the ids, which spares every arrival an index by time. */
async function firstIdAt(reader: Reader, time: number): Promise<number> {
  const [newest] = await reader.query<{ id: number | null }>("SELECT max(id) AS id FROM qwh_deliveries");
  let [low, high] = [0, (newest?.id ?? 0) + 1];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const sql = "SELECT id, received_at FROM qwh_deliveries WHERE id >= ? ORDER BY id LIMIT 1";
    const [row] = await reader.query<Pick<DeliveryRow, "id" | "received_at">>(sql, middle);
    if (row && row.received_at < time) low = row.id + 1;
    else high = middle;
  }
  return low;
}

async function candidates(reader: Reader, filter: Scan, before: number): Promise<number[]> {
  const { state, status, taskType, batchId, limit } = filter;
  const wanted = [state, status, taskType];

  if (batchId === undefined && wanted.some((value) => value !== undefined)) {
    const kinds = kindsIn(await readTotals(reader))
      .map(({ kind }) => kind)
      .filter((kind) => wanted.every((value, part) => value === undefined || value === kind[part]));
    return (await idsOfKinds(reader, kinds, "DESC", before, limit)).sort((a, b) => b - a).slice(0, limit);
  }

  // Joining '' to a column keeps the planner on the batch's index, which is already in order.
  const conditions = Object.entries({ batch_id: batchId, "state || ''": state, status, task_type: taskType }).filter(
    (condition): condition is [string, string] => condition[1] !== undefined,
  );
  const rows = await reader.query<{ id: number }>(
    `SELECT id FROM qwh_deliveries WHERE ${conditions.map(([column]) => `${column} = ? AND `).join("")}id < ?
     AND ${NOT_A_FINISHED_NOTICE} ORDER BY id DESC LIMIT ?`,
    ...conditions.map(([, value]) => value),
    before,
    limit,
  );
  return rows.map(({ id }) => id);
}

/** The first or last ids of each kind. Each is one seek in an index, so a rare filter costs no more than a common one. */
export async function idsOfKinds(
  reader: Reader,
  kinds: readonly Kind[],
  order: "ASC" | "DESC",
  before: number,
  limit: number,
): Promise<number[]> {
  const ofKind = `SELECT id FROM (SELECT id FROM qwh_deliveries WHERE state = ? AND status = ? AND task_type = ? AND id < ?
    ORDER BY id ${order} LIMIT ?) AS kind`;
  const ids: number[] = [];
  for (let start = 0; start < kinds.length; start += KINDS_PER_QUERY) {
    const some = kinds.slice(start, start + KINDS_PER_QUERY);
    const params = some.flatMap((kind): Param[] => [...kind, before, limit]);
    for (const { id } of await reader.query<{ id: number }>(some.map(() => ofKind).join(" UNION ALL "), ...params)) {
      ids.push(id);
    }
  }
  return ids;
}

/** The delivery that stands for a task: its completed one, else its failed one, else the newest. */
export function find(database: Database, taskId: string): Promise<DeliverySummary | undefined> {
  return database.read(async (reader) => {
    const rows = await reader.query<DeliveryRow>(
      "SELECT * FROM qwh_deliveries WHERE task_hash = ?",
      identityHash(taskId),
    );
    const rank = (row: DeliveryRow): number =>
      row.status === "COMPLETED" ? 3 : row.status !== "FAILED" ? 0 : isFromProvider(row) ? 2 : 1;
    const [best] = rows.filter((row) => row.task_id === taskId).sort((a, b) => rank(b) - rank(a) || b.id - a.id);
    return best && toSummary(best);
  });
}

export function summaries(database: Database, ids: readonly number[]): Promise<DeliverySummary[]> {
  return database.read(async (reader) => (await rowsWithIds(reader, ids)).map(toSummary));
}

function rowsWithIds(reader: Reader, ids: readonly number[]): Promise<DeliveryRow[]> {
  return reader.query<DeliveryRow>("SELECT * FROM qwh_deliveries WHERE id = ANY(?) ORDER BY id DESC", ids);
}

export function load(database: Database, ids: readonly number[]): Promise<DeliveryWithPayload[]> {
  return database.read((reader) =>
    reader.query<DeliveryWithPayload>(
      `SELECT delivery.*, payload.body, payload.context FROM qwh_deliveries AS delivery
       LEFT JOIN qwh_payloads AS payload ON payload.id = delivery.id WHERE delivery.id = ANY(?) ORDER BY delivery.id DESC`,
      ids,
    ),
  );
}
