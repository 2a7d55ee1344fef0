import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";

/** The simulator's background work, which all stops at once. */
export class Timeline {
  readonly #stop = new AbortController();
  readonly #running = new Set<Promise<void>>();
  readonly signal: AbortSignal = this.#stop.signal;

  constructor() {
    setMaxListeners(0, this.signal);
  }

  start(work: () => Promise<void>): void {
    const running = work()
      .catch((error) => {
        if (!this.signal.aborted) throw error;
      })
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  sleep(ms: number): Promise<void> {
    return setTimeout(Math.max(ms, 0), undefined, { signal: this.signal });
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  stop(): void {
    this.#stop.abort();
  }
}
