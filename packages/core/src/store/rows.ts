import { hash } from "node:crypto";

export const STATES = ["pending", "running", "done", "dead", "duplicate", "invalid", "discarded"] as const;

/** Where a delivery stands. "Dead" is the end of our own attempts; "failed" only ever describes the provider's task. */
export type State = (typeof STATES)[number];

export const TASK_STATES = [
  "open",
  "completed",
  "failed",
  "duplicate",
  "dead",
  "missing",
  "rejected",
  "cancelled",
] as const;

/** The one counter of its batch that a task falls under. It is `open` until its callback has ended. */
export type TaskState = (typeof TASK_STATES)[number];

/**
 * Who may run a delivery. A batch made by a process with `onBatchSettled` waits for such a process; the end of any
 * other batch is `unwatched`, and any process that does the work may take it.
 */
export const CALLBACKS = ["completed", "failed", "batch", "unwatched"] as const;
export type Callback = (typeof CALLBACKS)[number];

/**
 * What a delivery waits for, with `queue_at` as its place in line. One index serves them all.
 *
 * - a callback's name: pending, and due at `queue_at`; with `alone:`, it must run with no neighbour
 * - `lease`: running, under a lease that ends at `queue_at`
 * - `payload`: ended at `queue_at`, and its payload is still kept
 * - `record`: ended at `queue_at`, and kept only so that a redelivery is recognised
 * - `junk`: not a delivery; only the newest are kept
 */
export type DeliveryQueue = Callback | `alone:${Callback}` | "lease" | "payload" | "record" | "junk";

export interface DeliveryRow {
  id: number;
  /** `inbox` stands in for a task that was rejected or went missing, and `batch` is the notice that a batch settled. */
  source: "webhook" | "poll" | "inbox" | "batch";
  task_id: string;
  task_hash: number;
  status: string;
  task_type: string;
  key: string | null;
  key_hash: number | null;
  holds_key: 0 | 1;
  /** `task.createdAt`, else the time of arrival. */
  created_at: number;
  received_at: number;
  callback: Callback | null;
  state: State;
  queue: DeliveryQueue | null;
  queue_at: number;
  token: number | null;
  attempts: number;
  interruptions: number;
  alone: 0 | 1;
  started_at: number | null;
  finished_at: number | null;
  redeliveries: number;
  credits: number | null;
  batch_id: string | null;
  /** The row in `qwh_tasks` that this answers. */
  member_id: number | null;
  /** JSON: a list of `AttemptError`. */
  errors: string | null;
}

/**
 * What a task waits for.
 *
 * - `send`: to be submitted at `queue_at`; a send under way has moved that time on
 * - `webhook`: accepted at `queue_at`, and not yet polled
 * - `poll`: to be polled again at `queue_at`
 * - `polling`: being polled, under a lease that ends at `queue_at`
 */
export type TaskQueue = "send" | "webhook" | "poll" | "polling";

export interface TaskRow {
  id: number;
  batch_id: string;
  task_id: string | null;
  task_hash: number | null;
  task_type: string;
  key: string | null;
  key_hash: number | null;
  state: TaskState;
  /** The state that it takes once its delivery is done. */
  outcome: "completed" | "failed" | "missing" | "rejected" | null;
  delivery_id: number | null;
  queue: TaskQueue | null;
  queue_at: number;
  /** When it goes missing; after that, when its polling ends. Null once neither lies ahead. */
  deadline_at: number | null;
  /** The earliest time at which the provider may have created it. */
  sent_at: number | null;
  /** Sends with no clear answer. Any of them may have created the task. */
  unanswered_sends: number;
  /** JSON: a `TaskError`. */
  reason: string | null;
  /** JSON: what to submit. Null for a task that the app submits itself. */
  request: string | null;
  context: string | null;
}

export interface BatchRow extends Record<TaskState, number> {
  id: string;
  fingerprint: string;
  watched: 0 | 1;
  created_at: number;
  deadline_at: number;
  cancelled_at: number | null;
  settled_at: number | null;
  notice_id: number | null;
  credits: number;
}

/**
 * Ids and keys are indexed by 48 bits of a hash: the indexes stay small, and no id is too long for one.
 * Hashes can collide, so whoever finds rows by one compares the text too.
 */
export function identityHash(text: string): number {
  return hash("sha1", text, "buffer").readIntBE(0, 6);
}

export function totalOf(batch: BatchRow): number {
  return TASK_STATES.reduce((sum, state) => sum + batch[state], 0);
}

/** Whether this came from the provider, as opposed to being a stand-in or a notice of ours. */
export function isFromProvider(row: Pick<DeliveryRow, "source">): boolean {
  return row.source === "webhook" || row.source === "poll";
}
