import type { TaskError } from "../../payload/task-error.ts";
import { HOUR_MS } from "../../support/time.ts";
import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import { type Pause, readMeta, writeMeta } from "../meta.ts";
import { type BatchRow, identityHash, type TaskRow } from "../rows.ts";
import { readTotals } from "../totals.ts";
import { isoTime } from "../views/values.ts";
import { type Adoption, adopt } from "./adopt.ts";
import { NEVER_SENT, POLLABLE_MS } from "./expire.ts";
import { Index, present } from "./identity-index.ts";
import { standIn } from "./members.ts";

/** Longer than a request to the provider may take, so that no other process repeats one that is under way. */
export const REQUEST_LEASE_MS = 12_000;
/** The provider frees a key after about 24 hours. A resend after that could be charged as a new task. */
const SAFE_TO_RESEND_MS = 23 * HOUR_MS;
const FIRST_RESEND_MS = 250;
const MAX_RESEND_MS = 30_000;
/** Short, so that every task goes out soon after an account is mended. */
const MAX_DEFERRAL_MS = 10_000;
const KEY_IN_DOUBT_MS = 1000;

export interface Send {
  id: number;
  /** JSON, with the task's key in it. */
  request: string;
}

export type SendOutcome =
  /** With `existed`, an earlier request under its key made the task. */
  | { kind: "accepted"; taskId: string; existed?: boolean }
  | { kind: "rejected"; error: TaskError }
  /** The provider did not create it. Where no other task would have fared better, it keeps its place in line. */
  | { kind: "deferred"; keepsPlace: boolean }
  /** The provider may have created it. */
  | { kind: "unanswered" };

export interface SendReport {
  outcomes: { id: number; outcome: SendOutcome }[];
  /** How long every process should hold off. */
  waitMs: number;
  /** Null lifts a pause, and undefined leaves things as they are. */
  pause: Omit<Pause, "since"> | null | undefined;
}

/** Marks tasks as sent before they are, so that a crash leaves them counted as possibly created. */
export function claimSends(database: Database, limit: number): Promise<Send[]> {
  return Ledger.write(database, [], async (ledger) => {
    const { now } = ledger;
    if (((await readMeta(ledger.transaction)).sendAfter ?? 0) > now) return [];
    const sends: Send[] = [];
    const due = await ledger.tasks.take("queue = 'send' AND queue_at <= ? ORDER BY queue_at, id LIMIT ?", now, limit);
    const inDoubt = new Index(
      await ledger.transaction.query<Pick<TaskRow, "key" | "task_id">>(
        "SELECT key, task_id FROM qwh_tasks WHERE key_hash = ANY(?) AND unanswered_sends > 0 AND queue || '' = 'send'",
        present(due.map((task) => task.key_hash)),
      ),
    );
    for (const task of due) {
      const sentAt = task.sent_at ?? now;
      if ((task.deadline_at as number) <= now || now - sentAt > SAFE_TO_RESEND_MS) {
        await standIn(ledger, task, "missing", NEVER_SENT);
        continue;
      }
      // While another batch's send under this key is unanswered, nobody could tell whose task a 409 or a webhook names.
      if (task.unanswered_sends === 0 && inDoubt.withKey(task.key).length > 0) {
        ledger.changeTask(task, { queue_at: now + KEY_IN_DOUBT_MS });
        continue;
      }
      inDoubt.add(task);
      ledger.changeTask(task, {
        sent_at: sentAt,
        unanswered_sends: task.unanswered_sends + 1,
        queue_at: now + REQUEST_LEASE_MS,
      });
      sends.push({ id: task.id, request: task.request as string });
    }
    return sends;
  });
}

export function recordSends(database: Database, { outcomes, waitMs, pause }: SendReport): Promise<void> {
  const locks = outcomes.flatMap(({ outcome }) => (outcome.kind === "accepted" ? [identityHash(outcome.taskId)] : []));
  return Ledger.write(database, locks, async (ledger) => {
    await ledger.tasks.load(outcomes.map(({ id }) => id));
    const adoptions: Adoption[] = [];
    for (const { id, outcome } of outcomes) {
      const task = ledger.tasks.get(id);
      if (!task) continue;
      if (outcome.kind !== "unanswered") ledger.changeTask(task, { unanswered_sends: task.unanswered_sends - 1 });
      if (outcome.kind === "accepted") {
        const maker = outcome.existed && task.unanswered_sends === 0 && (await otherSenderOf(ledger, task));
        if (maker) adoptions.push({ task: maker, taskId: outcome.taskId });
        adoptions.push({ task, taskId: outcome.taskId });
      } else if (task.queue === "send") {
        // It has left that queue if its webhook or its deadline came while the request was under way.
        await turnAway(ledger, task, outcome);
      }
    }
    await adopt(ledger, adoptions);

    const known = await readMeta(ledger.transaction);
    await writeMeta(ledger.transaction, {
      ...(waitMs > 0 && { sendAfter: Math.max(known.sendAfter ?? 0, ledger.now + waitMs) }),
      ...(pause && { pause: { ...pause, since: known.pause?.since ?? isoTime(ledger.now) } }),
      ...(pause === null && known.pause && { pause }),
    });
  });
}

/** The member of another batch that was sent under the same key, and never learned its id. */
async function otherSenderOf(ledger: Ledger, task: TaskRow): Promise<TaskRow | undefined> {
  const others = await ledger.tasks.find(
    `key_hash = ? AND task_id IS NULL AND sent_at > ? AND (outcome IS NULL OR outcome = 'missing')
     ORDER BY sent_at, id`,
    task.key_hash,
    ledger.now - POLLABLE_MS,
  );
  return others.find((other) => other !== task && other.key === task.key);
}

async function turnAway(
  ledger: Ledger,
  task: TaskRow,
  outcome: Exclude<SendOutcome, { kind: "accepted" }>,
): Promise<void> {
  if (outcome.kind === "rejected") return standIn(ledger, task, "rejected", outcome.error);
  if (outcome.kind === "unanswered") {
    const delayMs = Math.min(FIRST_RESEND_MS * 2 ** (task.unanswered_sends - 1), MAX_RESEND_MS);
    return ledger.changeTask(task, { queue_at: ledger.now + delayMs });
  }
  await ledger.batches.load([task.batch_id]);
  const batch = ledger.batches.get(task.batch_id) as BatchRow;
  const delayMs = Math.min(Math.round((ledger.now - batch.created_at) / 4) + 1, MAX_DEFERRAL_MS);
  ledger.changeTask(task, { queue_at: outcome.keepsPlace ? 0 : ledger.now + delayMs });
  if (task.unanswered_sends > 0) return;
  ledger.changeTask(task, { sent_at: null });
  if (batch.cancelled_at !== null) drop(ledger, task);
}

/** Drops the tasks that the provider cannot have created, and returns how many. Null if there is no such batch. */
export function cancel(database: Database, batchId: string): Promise<number | null> {
  return Ledger.write(database, "all", async (ledger) => {
    const [batch] = await ledger.batches.find("id = ?", batchId);
    if (!batch) return null;
    ledger.batches.change(batch, { cancelled_at: ledger.now });
    const unsent = await ledger.tasks.find("batch_id = ? AND queue = 'send' AND unanswered_sends = 0", batchId);
    for (const task of unsent) drop(ledger, task);
    return unsent.length;
  });
}

function drop(ledger: Ledger, task: TaskRow): void {
  ledger.changeTask(task, { state: "cancelled", queue: null, deadline_at: null });
}

export function countUnsent(database: Database): Promise<number> {
  return database.read(
    async (reader) => (await readTotals(reader)).find(({ metric }) => metric === "unsentTasks")?.value ?? 0,
  );
}
