import type { EngineResponse } from "../payload/payload.ts";
import type { BatchOptions, TaskToSubmit, TaskToTrack } from "../provider/new-batch.ts";
import type { Polled } from "../provider/poller.ts";
import type { Activity, Stats } from "../store/operations/stats.ts";
import type { State, TaskState } from "../store/rows.ts";
import type { Batch, BatchTask } from "../store/views/batch.ts";
import type { Delivery, DeliverySummary } from "../store/views/delivery.ts";
import type { Page } from "../store/views/values.ts";

/** Chooses deliveries. Every field that is given must match. */
export interface DeliveryFilter {
  state?: State;
  /** `task.status`: `"COMPLETED"` or `"FAILED"`. */
  status?: string;
  taskType?: string;
  batchId?: string;
  /** An id, a key, a batch, or any text in the payload or the context, in any letter case. */
  search?: string;
  /** Only what arrived at or after this time. */
  since?: Date | string;
  /** Only what arrived before this time. */
  until?: Date | string;
}

export interface Paging {
  /** Default: 50. */
  limit?: number;
  /** The `nextCursor` of the page before. */
  cursor?: string | null;
}

/** A task id; the `id`s of exact deliveries; or a filter, which means `dead` unless it names a state. */
export type Selector = string | { ids: readonly number[] } | DeliveryFilter;

export interface BatchReceipt {
  batchId: string;
  /** False if the batch existed, with the same tasks. */
  created: boolean;
}

/** What one `tick` did. */
export interface TickCounts {
  /** Tasks that the provider accepted. */
  sent: number;
  polled: number;
  recovered: number;
  /** Tasks that reached their deadline. */
  missing: number;
  /** Attempts at callbacks, however they ended. */
  ran: number;
  pruned: number;
}

/** Stores deliveries and runs their callbacks. Make one with `createInbox`, or take a handler's `inbox`. */
export interface Inbox<Context = unknown, Response = EngineResponse> {
  /** Resolves when the store is open, or rejects with the cause. Nothing else needs to wait for it. */
  ready(): Promise<void>;
  /** The URL to give the provider: `base`, which is the mount's public URL, and the secret. */
  url(base: string | URL): Promise<string>;
  /**
   * The handler for any framework with Web requests. It answers 404 to a request that is not ours.
   * With `background: false`, pass the platform's `waitUntil`, or the callback waits for the next `tick`.
   */
  fetch(request: Request, options?: { waitUntil?(work: Promise<unknown>): void }): Promise<globalThis.Response>;
  /** Resolves when nothing that this process could take is due or running. A retry that is not yet due does not count. */
  idle(): Promise<void>;
  /** Keeps a process with no server alive. Resolves after `close()`. */
  work(): Promise<void>;
  /** For a cron: sends, polls, runs and prunes what is due, within `timeoutMs` (default: 50 s). */
  tick(options?: { timeoutMs?: number }): Promise<TickCounts>;
  /** Answers 503 from now on, waits up to `timeoutMs` (default: 8 s) for running callbacks, and hands back the rest. */
  close(options?: { timeoutMs?: number }): Promise<void>;

  stats(): Promise<Stats>;
  /** Arrivals and outcomes in each of the last `periods` (default: 24) of `periodMs` (default: an hour), for up to 7 days. */
  activity(options?: { periodMs?: number; periods?: number }): Promise<Activity[]>;
  /** Newest first. */
  list(options?: DeliveryFilter & Paging): Promise<Page<DeliverySummary>>;
  /** A task's delivery: the completed one, if it has several. `{ id }` names an exact one. */
  get(taskId: string | { id: number }): Promise<Delivery<Context, Response> | undefined>;
  /** Every matching delivery with its payload, newest first, a few at a time. */
  export(filter?: DeliveryFilter): AsyncIterable<Delivery<Context, Response>>;
  /** Queues `dead`, `done` or `duplicate` deliveries with fresh attempts, and returns how many. */
  replay(selector?: Selector): Promise<number>;
  /** Gives up on `pending`, `dead`, `duplicate` or `invalid` deliveries, and returns how many. Their tasks stay known as seen. */
  discard(selector: Selector): Promise<number>;
  /** Writes a consistent copy of a live SQLite database to a new file. */
  backup(file: string): Promise<void>;

  /** Stores tasks as one batch, resolves, and sends them in the background. No task is ever paid for twice. */
  submit(tasks: readonly TaskToSubmit<Context>[], options?: BatchOptions<Context>): Promise<BatchReceipt>;
  /** Makes a batch of tasks that the app sends itself. Call it with their keys before sending, and again with their ids. */
  track(tasks: readonly TaskToTrack<Context>[], options?: BatchOptions<Context>): Promise<BatchReceipt>;
  batch(id: string): Promise<Batch<Context> | undefined>;
  /** Newest first. */
  batches(options?: Paging): Promise<Page<Batch<Context>>>;
  /** Keeps the process alive until the batch has settled. */
  waitForBatch(id: string, options?: { signal?: AbortSignal }): Promise<Batch<Context>>;
  /** A batch's members, in the order that they were given. */
  tasks(options: { batchId: string; state?: TaskState } & Paging): Promise<Page<BatchTask<Context>>>;
  /** Drops a batch's tasks that are not yet sent, and returns how many. */
  cancel(batchId: string): Promise<number>;
  /** Polls for overdue tasks now. This also happens by itself. */
  reconcile(): Promise<Polled>;
}
