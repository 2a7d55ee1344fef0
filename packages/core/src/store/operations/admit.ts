import type { Ledger } from "../ledger.ts";
import { type DeliveryRow, identityHash, isFromProvider } from "../rows.ts";
import { blankDelivery, dueAt, ended, withError } from "../transitions.ts";
import { Index } from "./identity-index.ts";
import type { Members } from "./members.ts";

/** A body to store, with the few fields that were read from it. */
export interface Arrival {
  source: "webhook" | "poll";
  /** Null when the body is not a delivery. */
  taskId: string | null;
  status: string;
  taskType: string;
  key: string | null;
  createdAt: number | null;
  credits: number | null;
  /** Why it is `invalid`. */
  problem: string | null;
  /** JSON. Only the `deliver` test helper sets it: a real context comes from a tracked task. */
  context?: string;
  body: Uint8Array;
}

export interface Identified {
  arrival: Arrival;
  taskHash: number | null;
  keyHash: number | null;
}

export interface Admission {
  id: number;
  outcome: "stored" | "redelivery" | "duplicate" | "invalid";
}

const MAX_JUNK_KEPT = 1000;
const TRIM_STEP = 500;

export function identify(arrival: Arrival): Identified {
  const { taskId, key } = arrival;
  return {
    arrival,
    taskHash: taskId === null ? null : identityHash(taskId),
    keyHash: key === null ? null : identityHash(key),
  };
}

/** What the store already holds that bears on some arrivals. */
export interface Known {
  /** Those that share a task or a held key with an arrival. */
  deliveries: readonly DeliveryRow[];
  members: Members;
  /** Where each arrival's body has been put, in case it is new. */
  ids: readonly number[];
}

/** Stores each arrival that is new. */
export async function admit(
  ledger: Ledger,
  arrivals: readonly Identified[],
  { deliveries, members, ids }: Known,
  keyWindowMs: number,
): Promise<Admission[]> {
  const seen = new Index(deliveries.filter(isFromProvider));
  const admissions: Admission[] = [];

  for (const [position, identified] of arrivals.entries()) {
    const { arrival } = identified;
    if (arrival.source === "webhook" && arrival.taskId !== null) ledger.totals.add("lastWebhookAt", ledger.now);
    const first = seen.withTaskId(arrival.taskId).find((row) => row.status === arrival.status);
    if (first) {
      await redeliver(ledger, first, arrival);
      admissions.push({ id: first.id, outcome: "redelivery" });
      continue;
    }

    const row = newDelivery(ids[position] as number, identified, ledger.now);
    const outcome = route(row, arrival, seen, keyWindowMs);
    const member = outcome === "invalid" ? undefined : members.matching(row, keyWindowMs);
    const context = member ? await members.answer(member, row, arrival.body) : (arrival.context ?? null);
    ledger.addDelivery(row, context);
    ledger.totals.activity.received++;
    if (outcome !== "invalid") ledger.totals.add("credits", row.credits ?? 0, row.task_type);
    if (arrival.source === "poll") ledger.totals.add("recoveredByPoll", 1);
    seen.add(row);
    admissions.push({ id: row.id, outcome });
  }

  await ledger.payloads.delete(ids.filter((id) => !ledger.deliveries.get(id)).map((id) => ({ id })));
  if (arrivals.some(({ arrival }) => arrival.taskId === null)) await trimJunk(ledger);
  return admissions;
}

function newDelivery(id: number, { arrival, taskHash, keyHash }: Identified, now: number): DeliveryRow {
  const row = blankDelivery(id, arrival.source, arrival.taskId ?? `invalid:${id}`, now, taskHash ?? undefined);
  row.status = arrival.status;
  row.task_type = arrival.taskType;
  row.key = arrival.key;
  row.key_hash = keyHash;
  row.created_at = arrival.createdAt ?? now;
  row.credits = arrival.credits;
  return row;
}

/** Gives a new row its first state. The key rule is here. */
function route(
  row: DeliveryRow,
  arrival: Arrival,
  seen: Index<DeliveryRow>,
  keyWindowMs: number,
): Admission["outcome"] {
  const now = row.received_at;
  if (arrival.problem !== null) {
    Object.assign(row, ended("invalid", now), withError(row, { name: "Invalid", message: arrival.problem }, now));
    if (arrival.taskId === null) row.queue = "junk";
    return "invalid";
  }

  row.callback = row.status === "COMPLETED" ? "completed" : "failed";
  const holder = seen
    .withKey(row.key)
    .find(
      (other) =>
        other.holds_key && other.task_id !== row.task_id && Math.abs(other.created_at - row.created_at) <= keyWindowMs,
    );
  if (holder) {
    const message = `Task ${holder.task_id.slice(0, 200)} already completed under this idempotency key.`;
    Object.assign(row, ended("duplicate", now), withError(row, { name: "Duplicate", message }, now));
    return "duplicate";
  }

  row.holds_key = row.key !== null && row.status === "COMPLETED" ? 1 : 0;
  Object.assign(row, dueAt(row, now));
  return "stored";
}

async function redeliver(ledger: Ledger, row: DeliveryRow, arrival: Arrival): Promise<void> {
  if (arrival.source === "poll") return;
  ledger.totals.add("redeliveries", 1);
  ledger.changeDelivery(row, { redeliveries: row.redeliveries + 1 });
  if (row.source !== "poll" || row.credits !== null || arrival.credits === null) return;

  // Only the webhook carries the cost, so it takes the place of the polled copy.
  ledger.changeDelivery(row, { credits: arrival.credits });
  ledger.totals.add("credits", arrival.credits, row.task_type);
  if (row.batch_id !== null) ledger.addToBatch(row.batch_id, "credits", arrival.credits);
  await ledger.transaction.query("UPDATE qwh_payloads SET body = ? WHERE id = ?", arrival.body, row.id);
}

async function trimJunk(ledger: Ledger): Promise<void> {
  await ledger.save();
  const oldest = await ledger.deliveries.take(
    "id IN (SELECT id FROM qwh_deliveries WHERE queue = 'junk' ORDER BY queue_at DESC, id DESC LIMIT ? OFFSET ?)",
    TRIM_STEP,
    MAX_JUNK_KEPT,
  );
  await ledger.deleteDeliveries(oldest);
}
