import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import { type BatchRow, identityHash, TASK_STATES, type TaskRow, type TaskState, totalOf } from "../rows.ts";
import { type Adoption, adopt, isResult } from "./adopt.ts";
import { Index, present } from "./identity-index.ts";
import { attach } from "./members.ts";

export interface NewTask {
  taskId: string | null;
  key: string | null;
  taskType: string;
  /** JSON to submit, or null for a tracked task. */
  request: string | null;
  context: string | null;
}

export interface NewBatch {
  id: string;
  /** Tells whether a second `submit` has the same tasks. It is `TRACKED` for `track`, whose members are compared. */
  fingerprint: string;
  /** The process has `onBatchSettled`. */
  watched: boolean;
  context: string | null;
  deadlineMs: number;
  keyWindowMs: number;
  tasks: NewTask[];
}

export const TRACKED = "tracked";

/** `settled` and `open` describe a batch that existed with the same tasks; `conflict`, one with others. */
export type Opened = "created" | "open" | "settled" | "conflict";

/** Makes a batch and seals it. It runs alone, since any result that arrives meanwhile could be a member's. */
export function openBatch(database: Database, batch: NewBatch): Promise<Opened> {
  return Ledger.write(database, "all", async (ledger) => {
    await ledger.batches.load([batch.id]);
    const existing = ledger.batches.get(batch.id);
    if (!existing) {
      await create(ledger, batch);
      return "created";
    }
    const isSame =
      existing.fingerprint === batch.fingerprint &&
      (batch.fingerprint !== TRACKED || (await fillInIds(ledger, existing, batch.tasks)));
    return !isSame ? "conflict" : existing.settled_at === null ? "open" : "settled";
  });
}

async function create(ledger: Ledger, batch: NewBatch): Promise<void> {
  const { now, transaction } = ledger;
  const row: BatchRow = {
    id: batch.id,
    fingerprint: batch.fingerprint,
    watched: batch.watched ? 1 : 0,
    created_at: now,
    deadline_at: now + batch.deadlineMs,
    cancelled_at: null,
    settled_at: null,
    notice_id: null,
    credits: 0,
    ...(Object.fromEntries(TASK_STATES.map((state) => [state, 0])) as Record<TaskState, number>),
  };
  ledger.batches.add(row);
  if (batch.context !== null) {
    await transaction.insert("qwh_batch_contexts", [{ id: batch.id, context: batch.context }]);
  }

  const ids = await transaction.newTaskIds(batch.tasks.length);
  const adoptions: Adoption[] = [];
  const keyOnly: TaskRow[] = [];
  for (const [position, given] of batch.tasks.entries()) {
    const task = newMember(ids[position] as number, given, row);
    ledger.addTask(task);
    if (given.taskId !== null) adoptions.push({ task, taskId: given.taskId });
    else if (given.request === null) keyOnly.push(task);
  }
  await adopt(ledger, adoptions);
  await attachByKey(ledger, keyOnly, batch.keyWindowMs);
  if (batch.tasks.length === 0) await ledger.settleIfOver(row);
}

function newMember(id: number, { key, taskType, request, context }: NewTask, batch: BatchRow): TaskRow {
  return {
    id,
    batch_id: batch.id,
    task_id: null,
    task_hash: null,
    task_type: taskType,
    key,
    key_hash: key === null ? null : identityHash(key),
    state: "open",
    outcome: null,
    delivery_id: null,
    queue: request === null ? null : "send",
    queue_at: batch.created_at,
    deadline_at: batch.deadline_at,
    sent_at: request === null ? batch.created_at : null,
    unanswered_sends: 0,
    reason: null,
    request,
    context,
  };
}

async function attachByKey(ledger: Ledger, tasks: readonly TaskRow[], keyWindowMs: number): Promise<void> {
  if (tasks.length === 0) return;
  const rows = await ledger.deliveries.find(
    "key_hash = ANY(?) ORDER BY id + 0",
    present(tasks.map((task) => task.key_hash)),
  );
  const early = new Index(
    rows.filter((row) => isResult(row) && row.batch_id === null && ledger.now - row.created_at <= keyWindowMs),
  );
  for (const task of tasks) for (const result of early.withKey(task.key)) await attach(ledger, task, result);
}

/** A second `track` names all the members again, or gives ids for some. Returns false if it names other tasks. */
async function fillInIds(ledger: Ledger, batch: BatchRow, given: readonly NewTask[]): Promise<boolean> {
  const givesIds = given.length > 0 && given.every(({ key, taskId }) => key !== null && taskId !== null);
  if (given.length !== totalOf(batch) && !givesIds) return false;

  const hashes = (texts: (string | null)[]): number[] => texts.filter((text) => text !== null).map(identityHash);
  const rows = await ledger.tasks.find(
    "key_hash = ANY(?) OR task_hash = ANY(?)",
    hashes(given.map(({ key }) => key)),
    hashes(given.map(({ taskId }) => taskId)),
  );
  const members = new Index(rows.filter((task) => task.batch_id === batch.id));
  const adoptions: Adoption[] = [];
  for (const { key, taskId } of given) {
    const [task] = key === null ? members.withTaskId(taskId) : members.withKey(key);
    if (!task) return false;
    if (taskId === null) continue;
    if (task.task_id !== null && task.task_id !== taskId && task.outcome === null) return false;
    adoptions.push({ task, taskId });
  }
  await adopt(ledger, adoptions);
  return true;
}
