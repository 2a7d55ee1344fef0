import type { Ledger } from "../ledger.ts";
import { type DeliveryRow, identityHash, isFromProvider, type TaskRow } from "../rows.ts";
import { Index } from "./identity-index.ts";
import { attach, standIn } from "./members.ts";

/** The provider's id for a member: from a reply to a send, from a 409, or from `track`. */
export interface Adoption {
  task: TaskRow;
  taskId: string;
}

/** Gives members their ids, with any result that came first. The transaction must hold the locks on those ids. */
export async function adopt(ledger: Ledger, adoptions: readonly Adoption[]): Promise<void> {
  const news = adoptions.filter(({ task, taskId }) => task.task_id !== taskId && task.outcome !== "completed");
  if (news.length === 0) return;
  const hashes = news.map(({ taskId }) => identityHash(taskId));
  const results = new Index((await ledger.deliveries.find("task_hash = ANY(?)", hashes)).filter(isResult));
  const owners = new Index(await ledger.tasks.find("task_hash = ANY(?)", hashes));

  for (const [position, { task, taskId }] of news.entries()) {
    const early = results.withTaskId(taskId);
    if (owners.withTaskId(taskId).length > 0 || early.some((row) => answersAnother(row, task))) {
      const message = `Task ${taskId} belongs to another batch, so its result would be a stale answer. Use a new idempotencyKey.`;
      if (task.outcome === null) await standIn(ledger, task, "rejected", { code: "RESOURCE_ALREADY_EXISTS", message });
      continue;
    }

    if (task.outcome === "failed") await reopen(ledger, task);
    ledger.changeTask(task, {
      task_id: taskId,
      task_hash: hashes[position] as number,
      sent_at: task.request === null ? ledger.now : (task.sent_at ?? ledger.now),
      queue: "webhook",
      queue_at: ledger.now,
      // For a task that is already missing, `expire` sets how long it is polled.
      deadline_at: task.outcome === null ? task.deadline_at : ledger.now,
    });
    owners.add(task);
    for (const result of early) await attach(ledger, task, result);
  }
}

export function isResult(row: DeliveryRow): boolean {
  return isFromProvider(row) && row.callback !== null;
}

/** A delivery outlives its batch, and SQLite gives a pruned member's id to a new one, so that id alone proves nothing. */
function answersAnother(row: DeliveryRow, task: TaskRow): boolean {
  return row.batch_id !== null && (row.batch_id !== task.batch_id || row.member_id !== task.id);
}

/** An earlier task under its key failed, and the provider has made another. */
async function reopen(ledger: Ledger, task: TaskRow): Promise<void> {
  await ledger.batches.load([task.batch_id]);
  const deadline = ledger.batches.get(task.batch_id)?.deadline_at ?? ledger.now;
  ledger.changeTask(task, { state: "open", outcome: null, delivery_id: null, reason: null, deadline_at: deadline });
}
