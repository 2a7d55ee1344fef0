import { queuesFor } from "../store/operations/claim.ts";
import type { Outlook } from "../store/operations/peek.ts";
import { NEVER } from "../support/time.ts";
import type { Runtime } from "./runtime.ts";
import { expire, nextPruneAt, prune } from "./upkeep.ts";

interface Duty {
  dueAt(outlook: Outlook): number;
  run(signal: AbortSignal): Promise<unknown>;
}

/** How soon work that another process queued is noticed. */
const BEAT_MS = 500;
const MIN_BEAT_MS = 10;
/** Asking for the write lock a little before a lease ends shows whether its owner is kept from renewing it. */
const LEASE_LOOKAHEAD_MS = 2000;

/** The background: it looks at the store twice a second, and starts each duty that has fallen due. */
export class Heartbeat {
  readonly #runtime: Runtime;
  readonly #duties: Duty[];
  readonly #busy = new Set<Duty>();
  readonly #stopped = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #nextBeatAt = NEVER;
  #hasUnsentTasks = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#duties = dutiesOf(runtime);
    runtime.processor.on("retry", (delayMs) => this.#beatIn(Math.min(delayMs + 1, BEAT_MS)));
    void this.#beat();
  }

  /** Looks now, since this process has just queued something. */
  wake(): void {
    void this.#beat();
  }

  stop(): void {
    this.#stopped.abort();
    clearTimeout(this.#timer);
  }

  async #beat(): Promise<void> {
    const { store, wrongSecrets, courier } = this.#runtime;
    let delayMs = BEAT_MS;
    try {
      await this.#runtime.open();
      const outlook = await store.peek();
      if (this.#stopped.signal.aborted) return;
      this.#hasUnsentTasks = courier !== undefined && outlook.heads.send !== undefined;
      void wrongSecrets.save();
      for (const duty of this.#duties) {
        const dueInMs = duty.dueAt(outlook) - outlook.now;
        if (dueInMs <= 0) void this.#perform(duty);
        else delayMs = Math.min(delayMs, Math.max(dueInMs, MIN_BEAT_MS));
      }
    } catch (error) {
      this.#report(error);
    }
    this.#beatIn(delayMs);
  }

  #beatIn(delayMs: number): void {
    if (this.#stopped.signal.aborted) return;
    if (performance.now() + delayMs < this.#nextBeatAt) {
      this.#nextBeatAt = performance.now() + delayMs;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => {
        this.#nextBeatAt = NEVER;
        void this.#beat();
      }, delayMs);
    }
    // Unsent tasks keep the process alive. Nothing else that waits does.
    if (this.#hasUnsentTasks) this.#timer?.ref();
    else this.#timer?.unref();
  }

  async #perform(duty: Duty): Promise<void> {
    if (this.#busy.has(duty)) return;
    this.#busy.add(duty);
    try {
      // What it did may have made something else due.
      if (await duty.run(this.#stopped.signal)) this.#beatIn(MIN_BEAT_MS);
    } catch (error) {
      this.#report(error);
    }
    this.#busy.delete(duty);
  }

  #report(error: unknown): void {
    if (!this.#stopped.signal.aborted) this.#runtime.log.fault(error);
  }
}

function dutiesOf(runtime: Runtime): Duty[] {
  const { processor, courier } = runtime;
  const queues = queuesFor(processor.callbacks);
  const duties: Duty[] = [
    { dueAt: ({ heads }) => heads.deadline ?? NEVER, run: (signal) => expire(runtime, signal) },
    { dueAt: (outlook) => nextPruneAt(runtime, outlook) + BEAT_MS, run: (signal) => prune(runtime, signal) },
  ];
  if (queues.length > 0) {
    duties.push({
      dueAt: ({ heads }) =>
        Math.min(...queues.map((queue) => heads[queue] ?? NEVER), (heads.lease ?? NEVER) - LEASE_LOOKAHEAD_MS),
      run: () => processor.claim(),
    });
  }
  if (courier) {
    duties.push(
      { dueAt: (outlook) => courier.nextSendAt(outlook), run: async () => (await courier.send()).sent },
      { dueAt: (outlook) => courier.nextPollAt(outlook), run: async () => (await courier.poll()).polled },
    );
  }
  return duties;
}
