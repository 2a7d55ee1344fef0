import { randomInt } from "node:crypto";
import type { Ledger, PayloadRow } from "../ledger.ts";
import type { Callback, DeliveryQueue, DeliveryRow } from "../rows.ts";
import { LEASE_MS, running } from "../transitions.ts";
import { deliveryHeads, dueQueues, type Heads, readHeads } from "./heads.ts";
import { afterFailure, type Lease } from "./settle.ts";

/** What a process is ready to run. */
export interface Demand {
  callbacks: readonly Callback[];
  slots: number;
  /** Nothing is running in the process, so it can take a delivery that must run alone. */
  isIdle: boolean;
  maxAttempts: number;
  timeoutMs: number;
  /** When the process first claimed, by the database's clock. The engine fills it in. */
  startedAt?: number;
}

export interface Claim extends Lease {
  taskId: string;
  callback: Callback;
  attempt: number;
  alone: boolean;
  batchId: string | null;
  context: string | null;
  /** The stored bytes; or, for an arrival of the same commit, its position, since the sender has it parsed. */
  body: Uint8Array | number;
}

const MAX_TOKEN = 2 ** 47;
const RECLAIM_STEP = 1000;
/** What one commit reads from a backlog, so that a run of large bodies is not loaded all at once. */
const MAX_CLAIMED_BYTES = 32 * 1024 * 1024;
const INTERRUPTED = { name: "Interrupted", message: "The process stopped, or lost its lease, during this attempt." };

export function queuesFor(callbacks: readonly Callback[]): DeliveryQueue[] {
  return [...callbacks, ...aloneQueues(callbacks)];
}

function aloneQueues(callbacks: readonly Callback[]): DeliveryQueue[] {
  return callbacks.map((callback) => `alone:${callback}` as const);
}

export function headsFor({ transaction }: Ledger, { callbacks }: Demand): Promise<Heads<DeliveryQueue>> {
  return readHeads(transaction, deliveryHeads([...queuesFor(callbacks), "lease"]));
}

/** Takes what the process has room for, oldest first. `stored` is from `headsFor`, before this commit's changes. */
export async function claim(
  ledger: Ledger,
  demand: Demand,
  stored: Heads<DeliveryQueue>,
  mayReclaim: boolean,
): Promise<DeliveryRow[]> {
  const { now } = ledger;
  const queues = queuesFor(demand.callbacks);
  if (mayReclaim && dueQueues(stored, ["lease"], now).length > 0) await reclaim(ledger, demand.maxAttempts);
  await ledger.propagate();
  const room = await roomFor(ledger, demand, stored.lease, mayReclaim);

  const token = randomInt(MAX_TOKEN);
  const start = (row: DeliveryRow): DeliveryRow => {
    ledger.changeDelivery(row, running(row, token, now));
    return row;
  };
  const unsaved = [...ledger.touched].filter(
    (row) => queues.includes(row.queue as DeliveryQueue) && row.queue_at <= now,
  );

  // With no backlog, new deliveries are claimed before they are first written.
  if (dueQueues(stored, queues, now).length === 0 && !unsaved.some((row) => row.alone)) {
    return unsaved.slice(0, room).map(start);
  }

  await ledger.save();
  const heads = await readHeads(ledger.transaction, deliveryHeads(queues));
  // A delivery that must run alone stops all other claims, so that the process drains and can take it.
  const alone = dueQueues(heads, aloneQueues(demand.callbacks), now);
  const slots = alone.length > 0 ? Math.min(demand.slots, Number(demand.isIdle)) : room;
  let rows: DeliveryRow[] = [];
  for (const queue of alone.length > 0 ? alone : dueQueues(heads, demand.callbacks, now)) {
    if (rows.length === slots) break;
    const where = "queue = ? AND queue_at <= ? ORDER BY queue_at, id LIMIT ?";
    rows = rows.concat(await ledger.deliveries.take(where, queue, now, slots - rows.length));
  }
  return (await withinBytes(ledger, rows)).map(start);
}

/** The first rows, up to and with the one whose body passes the limit. */
async function withinBytes({ transaction }: Ledger, rows: DeliveryRow[]): Promise<DeliveryRow[]> {
  if (rows.length <= 1) return rows;
  const sizes = await transaction.query<{ id: number; bytes: number }>(
    "SELECT id, length(body) AS bytes FROM qwh_payloads WHERE id = ANY(?)",
    rows.map(({ id }) => id),
  );
  const bytesOf = new Map(sizes.map(({ id, bytes }) => [id, bytes]));
  let total = 0;
  for (const [position, { id }] of rows.entries()) {
    total += bytesOf.get(id) ?? 0;
    if (total > MAX_CLAIMED_BYTES) return rows.slice(0, position + 1);
  }
  return rows;
}

/**
 * After a restart, slots are kept for the leases that nobody has renewed since. Otherwise slow callbacks from a backlog
 * would fill them all before those leases lapse. One slot is never kept, so that new work goes on meanwhile.
 */
async function roomFor(
  ledger: Ledger,
  demand: Demand,
  firstLease: number | undefined,
  mayReclaim: boolean,
): Promise<number> {
  const staleBefore = (demand.startedAt ?? 0) + LEASE_MS;
  if (firstLease === undefined || firstLease >= staleBefore) return demand.slots;
  const stale = await ledger.transaction.query(
    "SELECT id FROM qwh_deliveries WHERE queue = 'lease' AND queue_at > ? AND queue_at < ? LIMIT ?",
    mayReclaim ? ledger.now : 0,
    staleBefore,
    demand.slots,
  );
  return Math.max(demand.slots - stale.length, Number(demand.isIdle));
}

/**
 * Ends the attempts whose leases have run out. Any of them may have killed its process, so a repeat suspect runs
 * alone next, and only an interruption while alone is held against it. The token stays: a late settlement is still good.
 */
async function reclaim(ledger: Ledger, maxAttempts: number): Promise<void> {
  const expired = await ledger.deliveries.take("queue = 'lease' AND queue_at <= ? LIMIT ?", ledger.now, RECLAIM_STEP);
  for (const row of expired) {
    if (row.state !== "running") continue;
    const wasLast = row.attempts >= maxAttempts;
    const isGuilty = wasLast && row.alone === 1;
    const interruptions = row.interruptions + 1;
    ledger.changeDelivery(row, { interruptions, alone: wasLast || interruptions >= 2 ? 1 : row.alone });
    ledger.changeDelivery(row, afterFailure(ledger, row, INTERRUPTED, isGuilty ? null : 0));
    // It was at the front of the line, and must not now wait behind a whole backlog.
    if (!isGuilty) ledger.changeDelivery(row, { queue_at: row.received_at });
  }
}

/** Adds what a callback needs to each claimed row. `positions` says which rows are arrivals of this commit. */
export async function toClaims(
  ledger: Ledger,
  rows: readonly DeliveryRow[],
  positions: ReadonlyMap<number, number>,
): Promise<Claim[]> {
  await ledger.payloads.load(rows.map((row) => row.id));
  return rows.map((row) => {
    const payload = ledger.payloads.get(row.id) as PayloadRow;
    return {
      id: row.id,
      token: row.token as number,
      taskId: row.task_id,
      callback: row.callback as Callback,
      attempt: row.attempts,
      alone: row.alone === 1,
      batchId: row.batch_id,
      context: payload.context,
      body: positions.get(row.id) ?? payload.body,
    };
  });
}
