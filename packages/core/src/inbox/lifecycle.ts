import { deferred } from "../support/deferred.ts";
import { MAX_TIMER_MS, waitUpTo } from "../support/time.ts";
import { Heartbeat } from "./heartbeat.ts";
import type { Runtime } from "./runtime.ts";

const LAST_LOOK_MS = 250;

/** Starts an inbox's background, and ends everything in order. */
export class Lifecycle {
  readonly #runtime: Runtime;
  readonly #heartbeat: Heartbeat | undefined;
  readonly #closed = new AbortController();
  readonly #ended = deferred();
  #closing: Promise<void> | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#heartbeat = runtime.settings.background ? new Heartbeat(runtime) : undefined;
  }

  /** Aborts once the inbox has closed. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Tells the background that this process has queued something. */
  wake(): void {
    if (!this.#closing) this.#heartbeat?.wake();
  }

  async work(): Promise<void> {
    if (!this.#heartbeat) {
      throw new Error("querying-webhooks: work() needs a background. With background: false, call tick().");
    }
    const keepAlive = setInterval(() => {}, MAX_TIMER_MS);
    try {
      await this.#runtime.open().catch((error) => {
        if (!this.#closing) throw error;
      });
      await this.#ended.promise;
    } finally {
      clearInterval(keepAlive);
    }
  }

  close(timeoutMs: number): Promise<void> {
    this.#closing ??= this.#close(timeoutMs);
    return this.#closing;
  }

  async #close(timeoutMs: number): Promise<void> {
    const { receiver, processor, courier, store, wrongSecrets } = this.#runtime;
    receiver.close();
    this.#heartbeat?.stop();
    await Promise.all([processor.close(timeoutMs), courier?.close(timeoutMs)]);
    await waitUpTo(LAST_LOOK_MS, Promise.allSettled([wrongSecrets.save(), this.#warnOfUnsentTasks()]));
    await store.close();
    this.#closed.abort();
    this.#ended.resolve();
  }

  async #warnOfUnsentTasks(): Promise<void> {
    const { courier, store, log } = this.#runtime;
    if (!courier || !this.#heartbeat) return;
    const unsentTasks = await store.countUnsent();
    if (unsentTasks > 0) {
      log.write(
        "warn",
        `Closing with ${unsentTasks} unsent task(s). They are stored, and go out when a process with a provider runs.`,
        { unsentTasks },
      );
    }
  }
}
