import type { Reader } from "../database.ts";
import type { DeliveryQueue, TaskQueue } from "../rows.ts";

/** The earliest time in each of some queues. An empty queue has no entry. */
export type Heads<Name extends string> = Partial<Record<Name, number>>;

/** A name, and the query for its one time. */
export type HeadQuery<Name extends string> = readonly [name: Name, sql: string];

export function deliveryHeads<Queue extends DeliveryQueue>(queues: readonly Queue[]): HeadQuery<Queue>[] {
  return queues.map((queue) => [queue, `SELECT min(queue_at) FROM qwh_deliveries WHERE queue = '${queue}'`]);
}

export function taskHeads<Queue extends TaskQueue>(queues: readonly Queue[]): HeadQuery<Queue>[] {
  return queues.map((queue) => [queue, `SELECT min(queue_at) FROM qwh_tasks WHERE queue = '${queue}'`]);
}

export async function readHeads<Name extends string>(
  reader: Reader,
  queries: readonly HeadQuery<Name>[],
): Promise<Heads<Name>> {
  const columns = queries.map(([name, sql]) => `(${sql}) AS "${name}"`);
  const [row] = await reader.query<Record<Name, number | null>>(`SELECT ${columns.join(", ")}`);
  return Object.fromEntries(Object.entries(row ?? {}).filter(([, time]) => time !== null)) as Heads<Name>;
}

/** The queues whose head is due, longest waiting first. */
export function dueQueues<Name extends string>(heads: Heads<string>, queues: readonly Name[], now: number): Name[] {
  const head = (queue: Name): number => heads[queue] ?? Number.POSITIVE_INFINITY;
  return queues.filter((queue) => head(queue) <= now).sort((a, b) => head(a) - head(b));
}
