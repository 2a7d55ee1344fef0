import { fromCreditUnits } from "../../payload/credits.ts";
import type { TaskError } from "../../payload/task-error.ts";
import { type BatchRow, TASK_STATES, type TaskRow, type TaskState, totalOf } from "../rows.ts";
import { fromJson, isoTime } from "./values.ts";

/** The tasks of one `submit` or `track` call. Each counts under exactly one counter, and they add up to `total`. */
export interface Batch<Context = unknown> extends Record<TaskState, number> {
  id: string;
  context: Context | undefined;
  /** True from the moment that no task was open. Late results and replays change only the counts. */
  settled: boolean;
  creditsCharged: number;
  total: number;
  createdAt: string;
  deadlineAt: string;
  settledAt: string | null;
}

/** A member of a batch. */
export interface BatchTask<Context = unknown> {
  /** The provider's id, once it is known. */
  taskId: string | null;
  idempotencyKey: string | null;
  taskType: string | null;
  state: TaskState;
  /** What an open task waits for. */
  waitingFor: "send" | "result" | "callback" | null;
  context: Context | undefined;
  /** Why it failed, was rejected or is missing. */
  reason: TaskError | null;
  /** The `id` of the delivery that answers it. */
  deliveryId: number | null;
}

export function toBatch(row: BatchRow, context: string | null): Batch {
  const counts = TASK_STATES.map((state) => [state, row[state]] as const);
  return {
    id: row.id,
    context: fromJson(context),
    settled: row.settled_at !== null,
    creditsCharged: fromCreditUnits(row.credits),
    total: totalOf(row),
    ...(Object.fromEntries(counts) as Record<TaskState, number>),
    createdAt: isoTime(row.created_at),
    deadlineAt: isoTime(row.deadline_at),
    settledAt: isoTime(row.settled_at),
  };
}

export function toBatchTask(row: TaskRow, batchContext: unknown): BatchTask {
  const next = row.queue === "send" ? "send" : row.outcome === null ? "result" : "callback";
  return {
    taskId: row.task_id,
    idempotencyKey: row.key,
    taskType: row.task_type || null,
    state: row.state,
    waitingFor: row.state === "open" ? next : null,
    context: row.context === null ? batchContext : fromJson(row.context),
    reason: fromJson<TaskError>(row.reason) ?? null,
    deliveryId: row.delivery_id,
  };
}
