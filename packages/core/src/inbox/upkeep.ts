import { setTimeout } from "node:timers/promises";
import type { Courier } from "../provider/courier.ts";
import type { Polled } from "../provider/poller.ts";
import type { Outlook } from "../store/operations/peek.ts";
import type { Retention } from "../store/operations/prune.ts";
import { DAY_MS, NEVER } from "../support/time.ts";
import type { Runtime } from "./runtime.ts";

const REMEMBER_MS = 30 * DAY_MS;
/** Overdue tasks stop waiting for their last poll once the provider has answered none for this long. */
const LAST_POLL_PATIENCE_MS = 1500;
const LAST_POLL_WATCH_MS = 100;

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

/** Declares overdue tasks missing. With a provider each is polled first, since its result may only wait to be fetched. */
export async function expire({ store, courier, log }: Runtime, signal: AbortSignal, tally?: Polled): Promise<number> {
  const startedAt = performance.now();
  let missing = 0;
  let isPolling = false;
  const poll = async (courier: Courier): Promise<void> => {
    isPolling = true;
    await courier.poll(signal, tally).catch((error) => log.fault(error));
    isPolling = false;
  };

  while (!signal.aborted) {
    const afterLastPoll =
      courier !== undefined && performance.now() - Math.max(startedAt, courier.pollAnsweredAt) < LAST_POLL_PATIENCE_MS;
    missing += await inSteps(() => store.expire({ afterLastPoll }), signal);
    if (!afterLastPoll || signal.aborted) break;
    const { now, heads } = await store.peek();
    if ((heads.deadline ?? NEVER) > now) break;
    // Not awaited, so that a poll which hangs cannot outlast our patience.
    if (!isPolling) void poll(courier);
    await setTimeout(LAST_POLL_WATCH_MS);
  }
  return missing;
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
