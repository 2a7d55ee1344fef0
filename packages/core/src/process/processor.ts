import { EventEmitter } from "node:events";
import type { Parsed } from "../payload/arrival.ts";
import { parseJson } from "../payload/json.ts";
import type { Payload } from "../payload/payload.ts";
import type { Admission } from "../store/operations/admit.ts";
import type { Claim, Demand } from "../store/operations/claim.ts";
import type { Outcome } from "../store/operations/settle.ts";
import type { Callback } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { toDelivery } from "../store/views/delivery.ts";
import { type Deferred, deferred } from "../support/deferred.ts";
import type { Log } from "../support/log.ts";
import { waitUpTo } from "../support/time.ts";
import { Attempt, type Ending } from "./attempt.ts";
import { type Callbacks, type Handler, handlersFor } from "./callbacks.ts";
import { Committer } from "./committer.ts";
import { toError, toFailure } from "./failure.ts";
import { isPermanent } from "./permanent-error.ts";
import { delayAfter, type RetryOptions } from "./retry.ts";
import { Slots } from "./slots.ts";

export interface ProcessorSettings extends Callbacks {
  concurrency: number;
  timeoutMs: number;
  keyWindowMs: number;
  retry: Required<RetryOptions>;
  background: boolean;
}

/** A span of time in which an inbox with no background claims work. */
export interface Shift {
  endsAt: number;
  /** Claims stop this long before the end, so that an attempt is not begun only to be cut short. */
  slowestMs: number;
}

/** Emitted once an attempt's end has committed. */
export interface Attempted {
  id: number;
  ending: Ending;
}

/** How long the last settlements may take to commit, once their attempts have been stopped. */
const HAND_BACK_MS = 1500;

/** Claims deliveries, runs their callbacks and settles them. */
export class Processor extends EventEmitter<{ attempted: [Attempted]; retry: [delayMs: number] }> {
  readonly callbacks: readonly Callback[];
  readonly #settings: ProcessorSettings;
  readonly #store: Store;
  readonly #log: Log;
  readonly #redact: (text: string) => string;
  readonly #handlers: Map<Callback, Handler>;
  readonly #committer: Committer;
  readonly #slots: Slots;
  /** Attempts from their claim to their end, whether they have started or not. */
  readonly #held = new Map<Attempt, Claim>();
  /** Attempts up to their settlement, and calls of `onDead`. */
  readonly #unfinished = new Set<Promise<void>>();
  /** What each delivery threw in its last attempt, until `onDead` has it. */
  readonly #lastErrors = new Map<number, Error>();
  readonly #shifts = new Set<Shift>();
  #quiet: Deferred | undefined;
  #isClosing = false;

  constructor(settings: ProcessorSettings, store: Store, log: Log, redact: (text: string) => string) {
    super();
    this.setMaxListeners(0);
    this.#settings = settings;
    this.#store = store;
    this.#log = log;
    this.#redact = redact;
    this.#handlers = handlersFor(settings, log);
    this.callbacks = [...this.#handlers.keys()];
    this.#slots = new Slots(settings.concurrency);
    this.#committer = new Committer(store, settings.keyWindowMs, log, {
      demand: (busySlots) => this.#demand(busySlots),
      accept: (claim, payload) => this.#accept(claim, payload),
      bury: (ids) => {
        for (const id of ids) this.#track(this.#bury(id));
      },
    });
  }

  /** Stores an arrival. With a slot free, the same commit claims it. */
  async admit(parsed: Parsed): Promise<Admission> {
    const admission = await this.#committer.admit(parsed);
    const { taskId, key, status, problem } = parsed.arrival;
    if (admission.outcome === "invalid") {
      this.#log.sometimes("warn", "Kept a request as invalid; no callback runs for it.", { problem, taskId, status });
    } else if (admission.outcome === "duplicate") {
      const message =
        "Kept a paid result as a duplicate: another task completed under its key. replay(taskId) runs it.";
      this.#log.write("warn", message, { taskId, idempotencyKey: key });
    }
    return admission;
  }

  /** Starts whatever is due, as far as there is room. */
  claim(): Promise<void> {
    return this.#committer.claim();
  }

  /** Lets this process claim for up to `durationMs` while `work` goes on, even with no background. */
  async onShift<Result>(durationMs: number, work: (shift: Shift) => Promise<Result>): Promise<Result> {
    const shift = { endsAt: performance.now() + durationMs, slowestMs: 0 };
    this.#shifts.add(shift);
    try {
      return await work(shift);
    } finally {
      this.#shifts.delete(shift);
    }
  }

  isOnDuty({ endsAt, slowestMs }: Shift): boolean {
    return !this.#isClosing && performance.now() < endsAt - slowestMs;
  }

  /** Resolves when nothing is due or running here, or at the end of the shift. */
  async drain(shift: Shift): Promise<void> {
    const leftMs = (): number => shift.endsAt - performance.now();
    while (leftMs() > 0) {
      await waitUpTo(leftMs(), this.claim());
      if (this.#unfinished.size === 0) return;
      this.#quiet ??= deferred();
      await waitUpTo(leftMs(), this.#quiet.promise);
    }
  }

  /** Resolves when the attempts that are under way now have been settled. */
  async finishRunning(): Promise<void> {
    await this.#committer.rest();
    await Promise.all(this.#unfinished);
  }

  /** Stops what is still running after a tick, unless something else will see it through. */
  async endTick(): Promise<void> {
    if (this.#settings.background || this.#shifts.size > 0) return;
    await this.#stopAll("cut", "The tick's timeoutMs ran out during this attempt.");
  }

  async close(timeoutMs: number): Promise<void> {
    this.#isClosing = true;
    await waitUpTo(timeoutMs, this.#finishAll());
    await this.#stopAll("released", "The inbox is closing.");
    this.#committer.stop();
  }

  async #finishAll(): Promise<void> {
    do await this.finishRunning();
    while (this.#unfinished.size > 0);
  }

  async #stopAll(kind: "released" | "cut", reason: string): Promise<void> {
    const stopRunning = (): void => {
      for (const attempt of this.#held.keys()) attempt.stop(kind, new DOMException(reason, "AbortError"));
    };
    stopRunning();
    // A commit that was under way may have claimed more.
    const allStopped = this.#committer.rest().then(stopRunning);
    const allSettled = allStopped.then(() => this.#finishAll());
    await waitUpTo(HAND_BACK_MS, allSettled);
  }

  #demand(busySlots: number): Demand | null {
    const { concurrency, timeoutMs, retry, background } = this.#settings;
    const mayClaim = background ? !this.#isClosing : [...this.#shifts].some((shift) => this.isOnDuty(shift));
    if (!mayClaim || this.callbacks.length === 0) return null;
    const busy = this.#held.size + busySlots;
    const [first] = this.#held.values();
    // A shift ends at a set time, and would cut short whatever had been claimed ahead.
    const capacity = background ? this.#slots.capacity : concurrency;
    const slots = first?.alone ? 0 : Math.max(capacity - busy, 0);
    return { callbacks: this.callbacks, slots, isIdle: busy === 0, maxAttempts: retry.maxAttempts, timeoutMs };
  }

  #track(work: Promise<void>): void {
    this.#unfinished.add(work);
    const finish = (): void => {
      this.#unfinished.delete(work);
      if (this.#unfinished.size > 0) return;
      this.#quiet?.resolve();
      this.#quiet = undefined;
    };
    work.then(finish, finish);
  }

  #accept(claim: Claim, parsed: Payload | undefined): () => void {
    const handler = this.#handlers.get(claim.callback) as Handler;
    const attempt = new Attempt(claim, this.#settings.timeoutMs, this.#log, (run) =>
      handler((parsed ?? parseJson(claim.body as Uint8Array)) as never, run),
    );
    this.#track(this.#seeThrough(attempt, claim));
    return () => this.#slots.run(attempt);
  }

  async #seeThrough(attempt: Attempt, claim: Claim): Promise<void> {
    this.#held.set(attempt, claim);
    let ending = await attempt.ending;
    this.#held.delete(attempt);
    const { durationMs } = attempt;
    if (durationMs === undefined) return this.#settle(claim, ending);
    for (const shift of this.#shifts) shift.slowestMs = Math.max(shift.slowestMs, durationMs);

    try {
      await this.#settle(claim, ending);
    } catch (error) {
      ending = { kind: "threw", error: new Error(`run.write failed: ${(error as Error).message}`, { cause: error }) };
      await this.#settle(claim, ending);
    }
    this.emit("attempted", { id: claim.id, ending });
  }

  async #settle(claim: Claim, ending: Ending): Promise<void> {
    const { id, token } = claim;
    const outcome = this.#outcomeOf(claim, ending);
    await this.#committer.settle({ id, token, outcome });
    if (outcome.kind !== "failed") return;
    this.#lastErrors.delete(id);
    if (outcome.retryInMs !== null) this.emit("retry", outcome.retryInMs);
  }

  #outcomeOf({ id, taskId, attempt }: Claim, ending: Ending): Outcome {
    if (ending.kind === "returned") return { kind: "done", writes: ending.writes };
    if (ending.kind === "released") return { kind: "released" };

    const { maxAttempts, backoffMs } = this.#settings.retry;
    const error = toError(ending.error);
    const failure = toFailure(error, this.#redact);
    if (attempt >= maxAttempts || isPermanent(error)) {
      this.#lastErrors.set(id, error);
      return { kind: "failed", failure, retryInMs: null };
    }
    const onFault = (fault: unknown): void =>
      this.#log.sometimes("error", "retry.backoffMs failed, so the default was used.", { error: String(fault) });
    const retryInMs = ending.kind === "cut" ? 0 : delayAfter(attempt, backoffMs, onFault);
    this.#log.write("warn", "A callback failed, and will be retried.", {
      taskId,
      attempt,
      retryInMs,
      error: failure.message,
    });
    return { kind: "failed", failure, retryInMs };
  }

  async #bury(id: number): Promise<void> {
    const { onDead, timeoutMs } = this.#settings;
    const thrown = this.#lastErrors.get(id);
    try {
      const [delivery] = (await this.#store.load([id])).map(toDelivery);
      if (!delivery) return;
      const error = thrown ?? new Error(delivery.lastError ?? undefined);
      if (onDead) return await waitUpTo(timeoutMs, Promise.resolve(onDead(delivery, error)));
      const { taskId, attempts } = delivery;
      this.#log.write("error", "A delivery is dead. Mend the cause, then replay it.", {
        taskId,
        attempts,
        error: error.stack ?? error.message,
      });
    } catch (error) {
      this.#log.write("error", "A delivery is dead, and onDead failed.", { id, error: toError(error).stack });
    }
  }
}
