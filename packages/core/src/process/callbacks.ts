import type { CompletedPayload, EngineResponse, FailedPayload } from "../payload/payload.ts";
import { type TaskError, taskError } from "../payload/task-error.ts";
import type { Callback } from "../store/rows.ts";
import type { Batch } from "../store/views/batch.ts";
import type { Delivery } from "../store/views/delivery.ts";
import type { Log } from "../support/log.ts";

/** One attempt at a callback. */
export interface Run<Context = unknown> {
  /** Counts from 1. */
  readonly attempt: number;
  /** Aborts when the attempt times out or is handed back. Pass it to `fetch` and the like. */
  readonly signal: AbortSignal;
  /** What `submit` or `track` was given for this task, else for its batch. Undefined for an untracked task. */
  readonly context: Context | undefined;
  readonly batchId: string | undefined;
  /**
   * Buffers one SQL statement. If the callback succeeds, its statements commit together with the delivery's `done`, in
   * the inbox's database, exactly once. If one fails, none commits and the attempt has failed.
   */
  write(sql: string, params?: readonly unknown[] | Readonly<Record<string, unknown>>): void;
}

/** What `onFailed` is given: the payload, and its reason in one shape. */
export interface FailedTask extends FailedPayload {
  error: TaskError;
}

export interface Callbacks<Context = unknown, Response = EngineResponse> {
  /** Runs for each result, after the 200. Throw to retry. Without it, results wait for a process that has one. */
  onCompleted?: (payload: CompletedPayload<Response>, run: Run<Context>) => unknown;
  /** Runs for each task that failed, was rejected or went missing. Default, beside `onCompleted`: a logged warning. */
  onFailed?: (payload: FailedTask, run: Run<Context>) => unknown;
  /** Runs once for a batch, when every member's callback has ended. It is retried like any callback. */
  onBatchSettled?: (batch: Batch<Context>, run: Run<Context>) => unknown;
  /** Told when a delivery's attempts have run out. It is not retried. Default: a logged error. */
  onDead?: (delivery: Delivery<Context, Response>, error: Error) => unknown;
}

export type Handler = (payload: never, run: Run) => unknown;

/** What this process runs for each kind of delivery. It leaves the other kinds to other processes. */
export function handlersFor({ onCompleted, onFailed, onBatchSettled }: Callbacks, log: Log): Map<Callback, Handler> {
  const warn = ({ task, error }: FailedTask): void =>
    log.write("warn", "A task failed, and there is no onFailed.", {
      taskId: task.id,
      code: error.code,
      reason: error.message,
    });
  const failed = onFailed ?? (onCompleted && warn);

  const handlers = new Map<Callback, Handler>();
  if (onCompleted) handlers.set("completed", onCompleted);
  if (failed) {
    handlers.set("failed", (payload: FailedPayload, run) => failed({ ...payload, error: taskError(payload) }, run));
  }
  if (onBatchSettled) handlers.set("batch", onBatchSettled);
  if (onBatchSettled || onCompleted) handlers.set("unwatched", onBatchSettled ?? (() => {}));
  return handlers;
}
