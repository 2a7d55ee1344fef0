import { setImmediate } from "node:timers/promises";
import type { Attempt } from "./attempt.ts";

/** A callback this quick ends before the commit that would replace it, so its slot would mostly stand empty. */
const QUICK_MS = 5;
/** How long a quick callback counts towards the pace. */
const PACE_MS = 100;
/** A crash interrupts whatever is claimed, started or not. */
const MAX_AHEAD = 100;
const AHEAD_PER_SLOT = 10;
/** After this the callbacks are no longer quick, and another process may have room. */
const MAX_WAIT_MS = 250;
/** How long a line of callbacks may keep the event loop from the host. */
const TURN_MS = 5;

/** Runs up to `concurrency` attempts at once. While they are quick, more are claimed ahead and wait here in line. */
export class Slots {
  readonly #concurrency: number;
  readonly #maxAhead: number;
  readonly #waiting = new Map<Attempt, { timer: NodeJS.Timeout; until: number }>();
  #used = 0;
  #pace = 0;
  #pacedAt = 0;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
    // With one slot nothing is claimed ahead, so each callback finds the last one's writes committed.
    this.#maxAhead = Math.min(AHEAD_PER_SLOT * (concurrency - 1), MAX_AHEAD);
  }

  /** How many claims this process should hold now. */
  get capacity(): number {
    return this.#concurrency + Math.min(Math.floor(this.#paceAt(performance.now())), this.#maxAhead);
  }

  /** Starts the attempt when a slot is free, or hands it back if none comes free soon. */
  run(attempt: Attempt): void {
    if (this.#used < this.#concurrency) return void this.#occupy(attempt);
    const timer = setTimeout(() => this.#handBack(attempt), MAX_WAIT_MS);
    this.#waiting.set(attempt, { timer, until: performance.now() + MAX_WAIT_MS });
  }

  async #occupy(first: Attempt): Promise<void> {
    this.#used++;
    let turnStartedAt = performance.now();
    for (let attempt: Attempt | undefined = first; attempt; attempt = this.#nextInLine()) {
      attempt.start();
      await attempt.ending;
      if ((attempt.durationMs ?? QUICK_MS) < QUICK_MS) this.#countQuick();
      if (this.#waiting.size > 0 && performance.now() - turnStartedAt > TURN_MS) {
        await setImmediate();
        turnStartedAt = performance.now();
      }
    }
    this.#used--;
  }

  #nextInLine(): Attempt | undefined {
    for (const [attempt, { timer, until }] of this.#waiting) {
      clearTimeout(timer);
      this.#waiting.delete(attempt);
      if (performance.now() < until) return attempt;
      // After a blocked event loop, its timer has yet to fire, and its lease may have lapsed.
      this.#handBack(attempt);
    }
    return undefined;
  }

  #handBack(attempt: Attempt): void {
    this.#waiting.delete(attempt);
    attempt.stop("released", new Error("No slot came free."));
  }

  #countQuick(): void {
    const now = performance.now();
    this.#pace = this.#paceAt(now) + 1;
    this.#pacedAt = now;
  }

  #paceAt(now: number): number {
    return this.#pace * Math.exp((this.#pacedAt - now) / PACE_MS);
  }
}
