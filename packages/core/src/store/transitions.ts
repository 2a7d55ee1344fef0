import { type Callback, type DeliveryRow, identityHash, type TaskRow, type TaskState } from "./rows.ts";

/** Why one attempt did not succeed. */
export interface AttemptError {
  /** Which attempt, from 1. It is 0 for the reason that a delivery is `invalid` or a `duplicate`. */
  attempt: number;
  /** An ISO 8601 time. */
  at: string;
  name: string;
  message: string;
  stack?: string;
}

export type Failure = Omit<AttemptError, "attempt" | "at">;
type Changes = Partial<DeliveryRow>;

/** Short, so that a crashed process's work starts again within seconds. A live process renews it. */
export const LEASE_MS = 10_000;
const MAX_ERRORS_KEPT = 25;

export function blankDelivery(
  id: number,
  source: DeliveryRow["source"],
  taskId: string,
  now: number,
  taskHash: number = identityHash(taskId),
): DeliveryRow {
  return {
    id,
    source,
    task_id: taskId,
    task_hash: taskHash,
    status: "",
    task_type: "",
    key: null,
    key_hash: null,
    holds_key: 0,
    created_at: now,
    received_at: now,
    callback: null,
    state: "pending",
    queue: null,
    queue_at: now,
    token: null,
    attempts: 0,
    interruptions: 0,
    alone: 0,
    started_at: null,
    finished_at: null,
    redeliveries: 0,
    credits: null,
    batch_id: null,
    member_id: null,
    errors: null,
  };
}

export function dueAt(row: Pick<DeliveryRow, "callback" | "alone">, time: number): Changes {
  const callback = row.callback as Callback;
  return { state: "pending", queue: row.alone ? `alone:${callback}` : callback, queue_at: time, finished_at: null };
}

export function running(row: DeliveryRow, token: number, now: number): Changes {
  return {
    state: "running",
    queue: "lease",
    queue_at: now + LEASE_MS,
    token,
    attempts: row.attempts + 1,
    started_at: now,
  };
}

/** Only `done` and `discarded` join the queue for pruning: the rest wait for an operator. */
export function ended(state: "done" | "discarded" | "dead" | "duplicate" | "invalid", now: number): Changes {
  const queue = state === "done" || state === "discarded" ? "payload" : null;
  return { state, queue, queue_at: now, finished_at: now };
}

export function withError(row: DeliveryRow, failure: Failure, now: number): Changes {
  const errors: AttemptError[] = JSON.parse(row.errors ?? "[]");
  errors.push({ attempt: row.attempts, at: new Date(now).toISOString(), ...failure });
  return { errors: JSON.stringify(errors.slice(-MAX_ERRORS_KEPT)) };
}

export function taskStateFor(delivery: DeliveryRow, task: TaskRow): TaskState {
  switch (delivery.state) {
    case "done":
      return task.outcome as TaskState;
    case "dead":
    case "duplicate":
      return delivery.state;
    case "discarded":
      return task.state === "open" ? "cancelled" : task.state;
    default:
      return "open";
  }
}
