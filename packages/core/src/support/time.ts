export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
/** The due time of work that does not exist. */
export const NEVER = Number.POSITIVE_INFINITY;
/** The longest delay that a timer takes. A longer one would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Node warns on the host's console about a delay that is out of range. */
function timerDelay(ms: number): number {
  return Math.min(Math.max(ms, 0), MAX_TIMER_MS);
}

/** Runs `work` with a signal that aborts after `timeoutMs`, or as soon as `parent` does. */
export async function withTimeLimit<Result>(
  timeoutMs: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, timerDelay(timeoutMs));
  if (parent?.aborted) abort();
  parent?.addEventListener("abort", abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener("abort", abort);
  }
}

/** Waits for `promise`, but for no longer than `timeoutMs`. The work behind it goes on. */
export async function waitUpTo(timeoutMs: number, promise: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise((resolve) => {
    timer = setTimeout(resolve, timerDelay(timeoutMs));
  });
  try {
    await Promise.race([promise, timeUp]);
  } finally {
    clearTimeout(timer);
  }
}
