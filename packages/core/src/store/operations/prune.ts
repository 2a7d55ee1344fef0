import { DAY_MS } from "../../support/time.ts";
import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";

export interface Retention {
  /** How long an ended delivery keeps its payload, and a settled batch its members. */
  payloadMs: number;
  /** How long an ended delivery is still recognised. */
  recordMs: number;
}

/** Small, so that a commit of new deliveries never waits long behind one step. */
const PAYLOAD_STEP = 100;
const ROW_STEP = 500;
const ACTIVITY_KEPT_MS = 8 * DAY_MS;

/**
 * Settled batches whose members nobody needs. `onBatchSettled` may read them until it has ended, and the late result
 * of a missing task that is still polled needs its context.
 */
export const FINISHED_BATCHES = `qwh_batches AS batch WHERE settled_at IS NOT NULL AND open = 0
  AND (SELECT count(*) FROM qwh_deliveries WHERE id = batch.notice_id AND state NOT IN ('done', 'discarded')) = 0
  AND (missing = 0 OR NOT EXISTS (
    SELECT 1 FROM qwh_tasks WHERE queue IN ('webhook', 'poll', 'polling') AND batch_id || '' = batch.id))`;

/** Takes one step, and returns how many things it removed. Call it until that is 0. */
export function prune(database: Database, retention: Retention): Promise<number> {
  return Ledger.write(database, [], async (ledger) => {
    const { deliveries, now, transaction } = ledger;
    const before = (ageMs: number): number => Math.floor(Math.max(now - ageMs, -1));
    const oldest = "queue = ? AND queue_at <= ? ORDER BY queue_at, id LIMIT ?";

    const forgotten = await deliveries.take(oldest, "record", before(retention.recordMs), ROW_STEP);
    await ledger.deleteDeliveries(forgotten);

    const emptied = await deliveries.take(oldest, "payload", before(retention.payloadMs), PAYLOAD_STEP);
    await ledger.payloads.delete(emptied);
    for (const row of emptied) deliveries.change(row, { queue: "record" });

    await transaction.query("DELETE FROM qwh_activity WHERE minute < ?", now - ACTIVITY_KEPT_MS);
    return forgotten.length + emptied.length + (await pruneBatch(ledger, before(retention.payloadMs)));
  });
}

async function pruneBatch({ batches, tasks, transaction }: Ledger, settledBy: number): Promise<number> {
  const [batch] = await batches.take(
    `id IN (SELECT id FROM ${FINISHED_BATCHES} AND settled_at <= ? ORDER BY settled_at LIMIT 1)`,
    settledBy,
  );
  if (!batch) return 0;
  const members = await tasks.find("batch_id = ? LIMIT ?", batch.id, ROW_STEP);
  await tasks.delete(members);
  if (members.length === ROW_STEP) return members.length;
  await batches.delete([batch]);
  await transaction.query("DELETE FROM qwh_batch_contexts WHERE id = ?", batch.id);
  return members.length + 1;
}
