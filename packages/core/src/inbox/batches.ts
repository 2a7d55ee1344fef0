import { setTimeout } from "node:timers/promises";
import * as z from "zod/mini";
import type { Courier } from "../provider/courier.ts";
import type { BatchInput } from "../provider/new-batch.ts";
import { TASK_STATES } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { StoreUnavailableError } from "../store/store-error.ts";
import type { Batch, BatchTask } from "../store/views/batch.ts";
import type { Page } from "../store/views/values.ts";
import { check, fields, oneOf, text } from "../support/check.ts";
import type { BatchReceipt } from "./inbox.ts";
import { paging } from "./paging.ts";
import type { Runtime } from "./runtime.ts";

const FIRST_LOOK_MS = 20;
const MAX_LOOK_MS = 250;

const tasksSchema = fields({ batchId: text, state: z.optional(oneOf(TASK_STATES)), ...paging(/^\d{1,15}$/) });
const batchesSchema = fields(paging(/^\d{1,15}:/));

export function requireCourier({ courier }: Runtime, method: string): Courier {
  if (courier) return courier;
  throw new Error(
    `querying-webhooks: ${method} needs the provider option. Set provider: { apiKey }, with webhookUrl if this app has a public URL.`,
  );
}

export async function openBatch(
  { store, settings, log }: Runtime,
  input: BatchInput,
  method: "submit" | "track",
): Promise<BatchReceipt> {
  const batchId = input.id;
  const opened = await store.openBatch({
    ...input,
    watched: settings.onBatchSettled !== undefined,
    keyWindowMs: settings.keyWindowMs,
  });
  if (opened === "conflict") {
    throw new Error(
      `querying-webhooks: batch ${JSON.stringify(batchId)} already exists with other tasks. One call makes a batch and seals it, so use a new batchId.`,
    );
  }
  if (opened === "settled") {
    log.write(
      "warn",
      `${method} was given a batch that has already settled, so nothing is sent. A new run needs a new batchId.`,
      { batchId },
    );
  }
  return { batchId, created: opened === "created" };
}

export function noSuchBatch(id: string): Error {
  return new Error(
    `querying-webhooks: there is no batch ${JSON.stringify(id)}. It was never made, or has been pruned.`,
  );
}

/** Any process may settle the batch, so this looks at the store. It waits out a store that is unavailable. */
export async function waitForBatch(
  runtime: Runtime,
  id: string,
  closed: AbortSignal,
  signal: AbortSignal | undefined,
): Promise<Batch> {
  await runtime.open();
  for (let waitMs = FIRST_LOOK_MS; ; waitMs = Math.min(waitMs * 2, MAX_LOOK_MS)) {
    signal?.throwIfAborted();
    try {
      const batch = await runtime.store.batch(id);
      if (!batch) throw noSuchBatch(id);
      if (batch.settled) return batch;
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) throw error;
    }
    if (closed.aborted) {
      throw new Error(`querying-webhooks: the inbox was closed before batch ${JSON.stringify(id)} settled.`);
    }
    await setTimeout(waitMs, undefined, { signal }).catch(() => {});
  }
}

export function listBatches(store: Store, options: unknown): Promise<Page<Batch>> {
  const { limit, cursor } = check(batchesSchema, options, "batches' options");
  return store.batches({ limit, cursor: cursor ?? undefined });
}

export function listTasks(store: Store, options: unknown): Promise<Page<BatchTask>> {
  const { cursor, ...query } = check(tasksSchema, options, "tasks' options");
  return store.tasks({ ...query, after: Number(cursor ?? 0) });
}
