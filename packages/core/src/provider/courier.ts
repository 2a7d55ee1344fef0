import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { Outlook } from "../store/operations/peek.ts";
import type { PollDemand } from "../store/operations/polls.ts";
import type { Store } from "../store/store.ts";
import { Chore } from "../support/chore.ts";
import { NEVER, waitUpTo } from "../support/time.ts";
import { NOTHING_POLLED, type Polled, type Poller } from "./poller.ts";
import type { Sender, Sent } from "./sender.ts";

/** A pass waits out the pauses that keep polling polite, but not a provider that is in trouble. */
const MAX_PAUSE_IN_A_PASS_MS = 1500;
const MAX_WAIT_TO_SEND_MS = 5000;
const MAX_FRUITLESS_WAITS = 2;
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

  /** When the provider last answered a poll, by `performance.now()`. */
  get pollAnsweredAt(): number {
    return this.#poller.answeredAt;
  }

  /** Sends until nothing is due. Slow requests may still be under way. */
  async send(signal?: AbortSignal, tally: Sent = { sent: 0 }): Promise<Sent> {
    const stop = this.#stopSignal(signal);
    while (await this.#sending.run(() => this.#sender.round(stop, tally)));
    return tally;
  }

  /** Sends, and sits out the short waits that end before `endsAt` for as long as they lead to progress. */
  async sendUntil(endsAt: number, signal: AbortSignal, tally: Sent): Promise<void> {
    for (let waits = 0; ; waits++) {
      const { sent } = tally;
      await this.send(signal, tally);
      await this.#sender.requests.rest();
      if (tally.sent > sent) waits = 0;
      if (this.#isClosing || waits === MAX_FRUITLESS_WAITS) return;
      const outlook = await this.#store.peek();
      const waitMs = Math.max(this.nextSendAt(outlook) - outlook.now, 0) + 1;
      if (waitMs > Math.min(MAX_WAIT_TO_SEND_MS, endsAt - performance.now())) return;
      if ((await this.#store.meta()).pause) return;
      await setTimeout(waitMs);
    }
  }

  /** Polls until nothing is due, or the provider has earned a rest. Slow requests may still be under way. */
  async poll(
    signal?: AbortSignal,
    tally: Polled = { ...NOTHING_POLLED },
    demand?: Partial<PollDemand>,
  ): Promise<Polled> {
    const stop = this.#stopSignal(signal);
    while (await this.#polling.run(() => this.#poller.round(stop, tally, demand)));
    return tally;
  }

  /** Polls each task that is overdue now, once. */
  async pass(signal?: AbortSignal, tally: Polled = { ...NOTHING_POLLED }): Promise<Polled> {
    const { overdueAfterMs: firstAfterMs } = this.#poller.schedule;
    const { now: dueBy } = await this.#store.peek();
    while (!this.#isClosing && !signal?.aborted) {
      await this.poll(signal, tally, { dueBy, firstAfterMs });
      const outlook = await this.#store.peek();
      const pauseMs = (outlook.heads.pollAfter ?? 0) - outlook.now;
      if (this.#firstDuePoll(outlook, firstAfterMs) > dueBy || pauseMs > MAX_PAUSE_IN_A_PASS_MS) break;
      await setTimeout(Math.max(pauseMs, 1));
    }
    await this.#poller.requests.rest();
    return tally;
  }

  /** A pass that also takes the tasks which are backing off. */
  async reconcile(): Promise<Polled> {
    await this.#polling.run(() => this.#store.hurryPolls());
    return this.pass();
  }

  /** Waits for the rounds that have begun, and for their slow requests. */
  async rest(): Promise<void> {
    await Promise.all([this.#sending.rest(), this.#polling.rest()]);
    await Promise.all([this.#sender.requests.rest(), this.#poller.requests.rest()]);
  }

  /** Lets the requests under way finish within `timeoutMs`, and records what became of them. */
  async close(timeoutMs: number): Promise<void> {
    this.#isClosing = true;
    this.#sender.requests.close();
    this.#poller.requests.close();
    const rested = this.rest();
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
