import { DAY_MS, HOUR_MS } from "../support/time.ts";

/** When a callback that threw or timed out is run again. */
export interface RetryOptions {
  /** Attempts in all, the first included. Default: 10. */
  maxAttempts?: number;
  /** The wait after attempt number `attempt` (from 1) has failed. By default, ten attempts span about 8 hours. */
  backoffMs?: (attempt: number) => number;
}

const MAX_DEFAULT_BACKOFF_MS = 4 * HOUR_MS;
const MAX_BACKOFF_MS = 365 * DAY_MS;

/** 5 s, tripling up to 4 hours, give or take a fifth so that deliveries which failed together do not return together. */
export function defaultBackoffMs(attempt: number): number {
  return Math.min(5000 * 3 ** (attempt - 1), MAX_DEFAULT_BACKOFF_MS) * (0.8 + Math.random() * 0.4);
}

/** A faulty `backoffMs` must not strand a delivery, so it is reported and the default takes over. */
export function delayAfter(
  attempt: number,
  backoffMs: (attempt: number) => number,
  onFault: (error: unknown) => void,
): number {
  try {
    const delayMs = backoffMs(attempt);
    if (typeof delayMs !== "number" || !(delayMs >= 0)) {
      // Left unhandled, an async function's rejection would end the process.
      Promise.resolve(delayMs).catch(onFault);
      throw new TypeError(`It returned ${delayMs}, not a number of milliseconds.`);
    }
    return Math.round(Math.min(delayMs, MAX_BACKOFF_MS));
  } catch (error) {
    onFault(error);
    return Math.round(defaultBackoffMs(attempt));
  }
}
