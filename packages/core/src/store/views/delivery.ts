import { fromCreditUnits } from "../../payload/credits.ts";
import { parseJson } from "../../payload/json.ts";
import type { CompletedPayload, EngineResponse, FailedPayload } from "../../payload/payload.ts";
import type { DeliveryRow, State } from "../rows.ts";
import type { AttemptError } from "../transitions.ts";
import type { Batch } from "./batch.ts";
import { fromJson, isoTime } from "./values.ts";

/** A stored delivery, without its payload. Times are ISO 8601. */
export interface DeliverySummary {
  /** Names this one delivery, where a task has several. */
  id: number;
  /** The provider's id. For a body that is not a delivery, or a task that never had one, an id of ours. */
  taskId: string;
  state: State;
  /** `task.status`. It is `"SETTLED"` for the run of `onBatchSettled`. */
  status: string | null;
  taskType: string | null;
  idempotencyKey: string | null;
  /** `"inbox"` stands in for a rejected or missing task, and `"batch"` is the run of `onBatchSettled`. */
  source: "webhook" | "poll" | "inbox" | "batch";
  batchId: string | null;
  attempts: number;
  redeliveries: number;
  creditsCharged: number | null;
  receivedAt: string;
  /** When the latest attempt began. */
  startedAt: string | null;
  finishedAt: string | null;
  nextAttemptAt: string | null;
  lastError: string | null;
}

interface DeliveryDetails<Context> extends DeliverySummary {
  context: Context | undefined;
  /** The latest 25, oldest first. */
  errors: AttemptError[];
  /** The start of an `invalid` body, as text. */
  body?: string;
}

/** A stored delivery. Test `status` to narrow `payload`, which is undefined once it has been pruned. */
export type Delivery<Context = unknown, Response = EngineResponse> = DeliveryDetails<Context> &
  (
    | { status: "COMPLETED"; payload: CompletedPayload<Response> | undefined }
    | { status: "FAILED"; payload: FailedPayload | undefined }
    | { status: "SETTLED"; payload: Batch<Context> | undefined }
    | { status: null; payload: undefined }
  );

export type DeliveryWithPayload = DeliveryRow & { body: Uint8Array | null; context: string | null };

export function toSummary(row: DeliveryRow): DeliverySummary {
  return {
    id: row.id,
    taskId: row.task_id,
    state: row.state,
    status: row.status || null,
    taskType: row.task_type || null,
    idempotencyKey: row.key,
    source: row.source,
    batchId: row.batch_id,
    attempts: row.attempts,
    redeliveries: row.redeliveries,
    creditsCharged: row.credits === null ? null : fromCreditUnits(row.credits),
    receivedAt: isoTime(row.received_at),
    startedAt: isoTime(row.started_at),
    finishedAt: isoTime(row.finished_at),
    nextAttemptAt: row.state === "pending" ? isoTime(row.queue_at) : null,
    lastError: fromJson<AttemptError[]>(row.errors)?.at(-1)?.message ?? null,
  };
}

export function toDelivery(row: DeliveryWithPayload): Delivery {
  const isJunk = row.status === "";
  return {
    ...toSummary(row),
    context: fromJson(row.context),
    errors: fromJson(row.errors) ?? [],
    payload: row.body && !isJunk ? parseJson(row.body) : undefined,
    ...(row.body && isJunk && { body: new TextDecoder().decode(row.body) }),
  } as Delivery;
}
