import type { Outlook } from "../store/operations/peek.ts";
import type { Retention } from "../store/operations/prune.ts";
import type { Runtime } from "./runtime.ts";

const NEVER = Number.POSITIVE_INFINITY;
const REMEMBER_MS = 30 * 24 * 3_600_000;

/** A redelivery is recognised for 30 days, and a key is held for as long as a task within its window could arrive. */
function retentionOf({ settings: { retentionMs, keyWindowMs } }: Runtime): Retention | undefined {
  return retentionMs === undefined
    ? undefined
    : { payloadMs: retentionMs, recordMs: Math.max(retentionMs, REMEMBER_MS + keyWindowMs) };
}

export function nextPruneAt(runtime: Runtime, { heads }: Outlook): number {
  const retention = retentionOf(runtime);
  if (!retention) return NEVER;
  const oldest = Math.min(heads.payload ?? NEVER, heads.finishedBatch ?? NEVER);
  return Math.min(oldest + retention.payloadMs, (heads.record ?? NEVER) + retention.recordMs);
}

export async function prune(runtime: Runtime, signal: AbortSignal): Promise<number> {
  const retention = retentionOf(runtime);
  return retention ? inSteps(() => runtime.store.prune(retention), signal) : 0;
}

export function expire({ store }: Runtime, signal: AbortSignal): Promise<number> {
  return inSteps(() => store.expire(), signal);
}

/** Each step is a small transaction, so new deliveries commit between them. */
async function inSteps(step: () => Promise<number>, signal: AbortSignal): Promise<number> {
  let total = 0;
  while (!signal.aborted) {
    const count = await step();
    if (count === 0) break;
    total += count;
  }
  return total;
}
