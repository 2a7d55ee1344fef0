import { type Parsed, parseArrival } from "../payload/arrival.ts";
import type { Admission } from "../store/operations/admit.ts";
import type { PollDemand, PollSchedule } from "../store/operations/polls.ts";
import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";
import { Backoff } from "./backoff.ts";
import type { ProviderClient } from "./client.ts";

export interface Polled {
  /** Requests made to the provider. */
  polled: number;
  /** Results that those requests brought in. */
  recovered: number;
  /** Requests that failed, and will be made again later. */
  failed: number;
}

export const NOTHING_POLLED: Readonly<Polled> = { polled: 0, recovered: 0, failed: 0 };

const AT_ONCE = 4;
/** Each poll that finds nothing earns the provider this much rest: at most 20 such polls a second, across processes. */
const REST_PER_EMPTY_POLL_MS = 50;
const PROMPT_MS = 1000;
const MIN_GAP_MS = 250;

/** With webhooks, polling is a safety net. Without them it does the whole job, so it starts sooner and backs off less. */
export function pollSchedule(pollAfterMs: number, hasWebhooks: boolean): PollSchedule {
  const firstAfterMs = Math.round(hasWebhooks ? pollAfterMs : Math.min(pollAfterMs, PROMPT_MS));
  return {
    firstAfterMs,
    overdueAfterMs: hasWebhooks ? firstAfterMs : 0,
    minGapMs: Math.max(firstAfterMs, MIN_GAP_MS),
    maxGapMs: hasWebhooks ? 30 * 60_000 : 60_000,
  };
}

/** Fetches the results whose webhooks have not come. */
export class Poller {
  readonly schedule: PollSchedule;
  readonly #store: Store;
  readonly #client: ProviderClient;
  readonly #log: Log;
  readonly #admit: (parsed: Parsed) => Promise<Admission>;
  readonly #backoff = new Backoff();

  constructor(
    store: Store,
    client: ProviderClient,
    log: Log,
    schedule: PollSchedule,
    admit: (parsed: Parsed) => Promise<Admission>,
  ) {
    this.#store = store;
    this.#client = client;
    this.#log = log;
    this.schedule = schedule;
    this.#admit = admit;
  }

  /** Polls some due tasks. */
  async round(signal: AbortSignal, demand: Partial<PollDemand> = {}): Promise<Polled> {
    const { schedule } = this;
    const polls = await this.#store.claimPolls({ limit: AT_ONCE, firstAfterMs: schedule.firstAfterMs, ...demand });
    if (polls.length === 0) return NOTHING_POLLED;
    const answers = await Promise.all(
      polls.map(async ({ taskId }) => {
        const { result, trouble } = await this.#client.poll(taskId, signal);
        const admission = result && (await this.#admit(parseArrival(result, "poll")));
        return { trouble, admission };
      }),
    );

    const error = answers.find(({ trouble }) => trouble)?.trouble?.error;
    if (error && !signal.aborted)
      this.#log.sometimes("warn", "A poll failed, and will be tried again.", {
        code: error.code,
        reason: error.message,
      });
    const found = answers.flatMap(({ admission }) => admission ?? []);
    const waitMs = Math.max(this.#backoff.waitMsAfter(answers), (polls.length - found.length) * REST_PER_EMPTY_POLL_MS);
    await this.#store.recordPolls({ ids: polls.map(({ id }) => id), schedule, waitMs });
    return {
      polled: polls.length,
      recovered: found.filter(({ outcome }) => outcome !== "redelivery").length,
      failed: answers.filter(({ trouble }) => trouble).length,
    };
  }
}
