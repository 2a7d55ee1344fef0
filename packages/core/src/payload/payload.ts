/** A task's metadata, as the provider sent it. Only `id` and `status` are checked. */
export interface Task<Status extends string = "COMPLETED" | "FAILED"> {
  id: string;
  status: Status;
  /** The engine, such as `"CHATGPT"` or `"PERPLEXITY"`. The set is open. */
  taskType?: string | null;
  priority?: number | null;
  createdAt?: string | null;
  idempotencyKey?: string | null;
  [field: string]: unknown;
}

/** What a task cost. Credits can be fractional. */
export interface Credits {
  creditsToCharge?: number | null;
  creditsCharged?: number | null;
  [field: string]: unknown;
}

/** A page that an engine cited. */
export interface Source {
  position?: number;
  url?: string;
  label?: string;
  [field: string]: unknown;
}

/** An engine's answer. Its fields vary by engine: Google has `aioverview` and no `text`. */
export interface EngineResponse {
  text?: string;
  sources?: Source[];
  aioverview?: { text?: string; sources?: Source[]; [field: string]: unknown } | null;
  [field: string]: unknown;
}

/** The payload of a task that produced a result. */
export interface CompletedPayload<Response = EngineResponse> {
  task: Task<"COMPLETED">;
  /** Null when the result was recovered by polling, which reports no cost. */
  credits?: Credits | null;
  response: Response;
}

/** The payload of a task that the provider could not finish. */
export interface FailedPayload {
  task: Task<"FAILED">;
  credits?: Credits | null;
  response?: { error?: unknown; [field: string]: unknown } | null;
}

/** What the provider posts. */
export type Payload<Response = EngineResponse> = CompletedPayload<Response> | FailedPayload;
