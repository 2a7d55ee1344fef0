import { setTimeout } from "node:timers/promises";
import type { Shift } from "../process/processor.ts";
import { NOTHING_POLLED } from "../provider/poller.ts";
import { LEASE_MS } from "../store/transitions.ts";
import { waitUpTo, withTimeLimit } from "../support/time.ts";
import type { TickCounts } from "./inbox.ts";
import type { Runtime } from "./runtime.ts";
import { expire, prune } from "./upkeep.ts";

/** A request's `waitUntil` takes new work for this long, so that a backlog does not outlast the function. */
const AFTER_REQUEST_MS = 20_000;
const LEASE_WATCH_MS = 100;
/** Time for requests that were cut off to be recorded. */
const WIND_DOWN_MS = 250;

/** Runs what is due after a request, for the platform's `waitUntil`. It never rejects. */
export function afterRequest({ processor, log }: Runtime): Promise<void> {
  return processor.onShift(AFTER_REQUEST_MS, async (shift) => {
    await processor.drain(shift).catch((error) => log.fault(error));
    // Within the shift, or a tick that ends meanwhile would cut these attempts short.
    await processor.finishRunning();
  });
}

export function idle(runtime: Runtime): Promise<void> {
  return runtime.processor.onShift(Number.POSITIVE_INFINITY, async (shift) => {
    await runtime.open();
    await drain(runtime, shift, LEASE_MS);
  });
}

export async function tick(runtime: Runtime, timeoutMs: number): Promise<TickCounts> {
  const { processor, courier, wrongSecrets } = runtime;
  const endsAt = performance.now() + timeoutMs;
  const counts = { sent: 0, missing: 0, ran: 0, pruned: 0 };
  const polls = { ...NOTHING_POLLED };
  const countAttempt = (): number => counts.ran++;

  const doWhatIsDue = async (shift: Shift, signal: AbortSignal): Promise<void> => {
    await runtime.open();
    // Side by side, so that neither a slow provider nor a slow callback uses up the others' time.
    const results = await Promise.allSettled([
      courier?.sendUntil(endsAt, signal, counts),
      courier?.pass(signal, polls),
      (async () => {
        counts.missing = await expire(runtime, signal, polls);
      })(),
      (async () => {
        counts.pruned = await prune(runtime, signal);
      })(),
      processor.claim(),
      wrongSecrets.save(),
    ]);
    await courier?.rest();
    await drain(runtime, shift, 0);
    for (const result of results) if (result.status === "rejected") throw result.reason;
  };

  processor.on("attempted", countAttempt);
  try {
    await processor.onShift(timeoutMs, (shift) =>
      withTimeLimit(timeoutMs, undefined, (signal) => waitUpTo(timeoutMs + WIND_DOWN_MS, doWhatIsDue(shift, signal))),
    );
  } finally {
    await processor.endTick();
    processor.off("attempted", countAttempt);
  }
  const { sent, ...others } = counts;
  return { sent, polled: polls.polled, recovered: polls.recovered, ...others };
}

/**
 * Runs what is due, and watches the leases of other processes that end within `watchMs`. A live process renews its
 * lease, which ends the watch. A dead one's delivery falls to this process.
 */
async function drain({ processor, store }: Runtime, shift: Shift, watchMs: number): Promise<void> {
  if (processor.callbacks.length === 0) return;
  let horizon: number | undefined;
  for (;;) {
    await processor.drain(shift);
    if (!processor.isOnDuty(shift)) return;
    const { now, heads } = await store.peek();
    horizon ??= now + watchMs;
    if (heads.lease === undefined || heads.lease > horizon) return;
    await setTimeout(LEASE_WATCH_MS);
  }
}
