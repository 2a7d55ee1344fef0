import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { Outlook } from "../store/operations/peek.ts";
import type { PollDemand } from "../store/operations/polls.ts";
import type { Store } from "../store/store.ts";
import { Chore } from "../support/chore.ts";
import { waitUpTo } from "../support/time.ts";
import { NOTHING_POLLED, type Polled, type Poller } from "./poller.ts";
import type { Sender } from "./sender.ts";

const NEVER = Number.POSITIVE_INFINITY;
/** A pass waits out the pauses that keep polling polite, but not a provider that is in trouble. */
const MAX_PAUSE_IN_A_PASS_MS = 1500;
const RECORD_MS = 500;

/** All dealings with the provider: what is due, and the loops that send and poll it. */
export class Courier {
  readonly #sending = new Chore();
  readonly #polling = new Chore();
  readonly #store: Store;
  readonly #sender: Sender;
  readonly #poller: Poller;
  readonly #cutOff = new AbortController();
  #isClosing = false;

  constructor(store: Store, sender: Sender, poller: Poller) {
    this.#store = store;
    this.#sender = sender;
    this.#poller = poller;
  }

  nextSendAt({ heads }: Outlook): number {
    return Math.max(heads.send ?? NEVER, heads.sendAfter ?? 0);
  }

  nextPollAt(outlook: Outlook): number {
    return Math.max(this.#firstDuePoll(outlook, this.#poller.schedule.firstAfterMs), outlook.heads.pollAfter ?? 0);
  }

  /** Sends until nothing is due, and returns how many tasks the provider accepted. */
  async send(signal?: AbortSignal): Promise<number> {
    const stop = this.#stopSignal(signal);
    let sent = 0;
    while (!this.#isClosing && !stop.aborted) {
      const accepted = await this.#sending.run(() => this.#sender.round(stop));
      if (accepted === null) break;
      sent += accepted;
    }
    return sent;
  }

  /** Polls until nothing is due, or the provider has earned a rest. */
  async poll(signal?: AbortSignal, demand?: Partial<PollDemand>): Promise<Polled> {
    const stop = this.#stopSignal(signal);
    let total = NOTHING_POLLED;
    while (!this.#isClosing && !stop.aborted) {
      const round = await this.#polling.run(() => this.#poller.round(stop, demand));
      if (round.polled === 0) break;
      total = sum(total, round);
    }
    return total;
  }

  /** Polls each task that is overdue now, once. */
  async pass(signal?: AbortSignal): Promise<Polled> {
    const { overdueAfterMs: firstAfterMs } = this.#poller.schedule;
    const { now: dueBy } = await this.#store.peek();
    let total = NOTHING_POLLED;
    while (!this.#isClosing && !signal?.aborted) {
      total = sum(total, await this.poll(signal, { dueBy, firstAfterMs }));
      const outlook = await this.#store.peek();
      const pauseMs = (outlook.heads.pollAfter ?? 0) - outlook.now;
      if (this.#firstDuePoll(outlook, firstAfterMs) > dueBy || pauseMs > MAX_PAUSE_IN_A_PASS_MS) break;
      await setTimeout(Math.max(pauseMs, 1));
    }
    return total;
  }

  /** A pass that also takes the tasks which are backing off. */
  async reconcile(): Promise<Polled> {
    await this.#polling.run(() => this.#store.hurryPolls());
    return this.pass();
  }

  /** Lets the requests under way finish within `timeoutMs`, and records what became of them. */
  async close(timeoutMs: number): Promise<void> {
    this.#isClosing = true;
    const rested = Promise.all([this.#sending.rest(), this.#polling.rest()]);
    await waitUpTo(timeoutMs, rested);
    this.#cutOff.abort();
    await waitUpTo(RECORD_MS, rested);
  }

  #firstDuePoll({ heads }: Outlook, firstAfterMs: number): number {
    return Math.min((heads.webhook ?? NEVER) + firstAfterMs, heads.poll ?? NEVER, heads.polling ?? NEVER);
  }

  #stopSignal(signal: AbortSignal | undefined): AbortSignal {
    const stop = signal ? AbortSignal.any([signal, this.#cutOff.signal]) : this.#cutOff.signal;
    // Each request of a round listens to it.
    setMaxListeners(0, stop);
    return stop;
  }
}

function sum(a: Polled, b: Polled): Polled {
  return { polled: a.polled + b.polled, recovered: a.recovered + b.recovered, failed: a.failed + b.failed };
}
