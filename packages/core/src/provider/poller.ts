import { type Parsed, parseArrival } from "../payload/arrival.ts";
import type { Admission } from "../store/operations/admit.ts";
import type { PollDemand, PollOutcome, PollSchedule } from "../store/operations/polls.ts";
import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";
import { MINUTE_MS } from "../support/time.ts";
import { Backoff } from "./backoff.ts";
import type { ProviderClient, Trouble } from "./client.ts";
import { Requests } from "./requests.ts";

export interface Polled {
  /** Requests made to the provider. */
  polled: number;
  /** Results that those requests brought in. */
  recovered: number;
  /** Requests that failed, and will be made again later. */
  failed: number;
}

export const NOTHING_POLLED: Readonly<Polled> = { polled: 0, recovered: 0, failed: 0 };

interface Answer {
  id: number;
  trouble: Trouble | undefined;
  admission: Admission | undefined;
}

const AT_ONCE = 4;
/** Each poll that finds nothing earns the provider this much rest: at most 20 such polls a second, across processes. */
const REST_PER_EMPTY_POLL_MS = 50;
const PROMPT_MS = 1000;
const MIN_GAP_MS = 250;
const FIRST_RETRY_MS = 1000;
const RETRY_GROWTH = 1.5;
const MAX_RETRIES_KEPT = 10_000;

/** With webhooks, polling is a safety net. Without them it does the whole job, so it starts sooner and backs off less. */
export function pollSchedule(pollAfterMs: number, hasWebhooks: boolean): PollSchedule {
  const firstAfterMs = Math.round(hasWebhooks ? pollAfterMs : Math.min(pollAfterMs, PROMPT_MS));
  return {
    firstAfterMs,
    overdueAfterMs: hasWebhooks ? firstAfterMs : 0,
    minGapMs: Math.max(firstAfterMs, MIN_GAP_MS),
    maxGapMs: hasWebhooks ? 30 * MINUTE_MS : MINUTE_MS,
  };
}

/** Fetches the results whose webhooks have not come. */
export class Poller {
  readonly schedule: PollSchedule;
  readonly requests: Requests;
  /** When the provider last answered a poll, by `performance.now()`. */
  answeredAt = 0;
  readonly #store: Store;
  readonly #client: ProviderClient;
  readonly #log: Log;
  readonly #admit: (parsed: Parsed) => Promise<Admission>;
  readonly #backoff = new Backoff();
  /** The latest wait of each task whose polls are failing. */
  readonly #retryMs = new Map<number, number>();

  constructor(
    store: Store,
    client: ProviderClient,
    log: Log,
    schedule: PollSchedule,
    admit: (parsed: Parsed) => Promise<Admission>,
  ) {
    this.requests = new Requests(log);
    this.#store = store;
    this.#client = client;
    this.#log = log;
    this.schedule = schedule;
    this.#admit = admit;
  }

  /** Polls some due tasks, and adds to `tally` as they are answered. Returns false if none was due. */
  async round(signal: AbortSignal, tally: Polled, demand: Partial<PollDemand> = {}): Promise<boolean> {
    const { firstAfterMs } = this.schedule;
    const limit = await this.requests.room(AT_ONCE, signal);
    const polls = limit > 0 ? await this.#store.claimPolls({ limit, firstAfterMs, ...demand }) : [];
    await this.requests.round(
      polls.map(async ({ id, taskId }) => {
        const { result, trouble } = await this.#client.poll(taskId, signal);
        if (!trouble) this.answeredAt = performance.now();
        return { id, trouble, admission: result && (await this.#admit(parseArrival(result, "poll"))) };
      }),
      (answers) => this.#record(answers, signal, tally),
    );
    return polls.length > 0;
  }

  async #record(answers: Answer[], signal: AbortSignal, tally: Polled): Promise<void> {
    const error = answers.find(({ trouble }) => trouble)?.trouble?.error;
    if (error && !signal.aborted) {
      this.#log.sometimes("warn", "A poll failed, and will be tried again.", {
        code: error.code,
        reason: error.message,
      });
    }
    const found = answers.flatMap(({ admission }) => admission ?? []);
    const backoffMs = this.#backoff.waitMsAfter(
      answers.map(({ id, trouble }) => ({ trouble, suspect: trouble?.kind === "limit" ? undefined : id })),
    );
    await this.#store.recordPolls({
      outcomes: answers.map((answer) => this.#outcomeOf(answer, signal)),
      schedule: this.schedule,
      waitMs: Math.max(backoffMs, (answers.length - found.length) * REST_PER_EMPTY_POLL_MS),
    });
    tally.polled += answers.length;
    tally.recovered += found.filter(({ outcome }) => outcome !== "redelivery").length;
    tally.failed += answers.filter(({ trouble }) => trouble).length;
  }

  #outcomeOf({ id, trouble }: Answer, signal: AbortSignal): PollOutcome {
    const lastMs = this.#retryMs.get(id);
    this.#retryMs.delete(id);
    if (!trouble) return { id };
    const retryInMs = lastMs === undefined ? FIRST_RETRY_MS : Math.round(lastMs * RETRY_GROWTH);
    // A task that its webhook ends is never polled again, so its entry stays until this.
    if (this.#retryMs.size === MAX_RETRIES_KEPT) this.#retryMs.clear();
    this.#retryMs.set(id, retryInMs);
    return { id, retryInMs, wasCutOff: signal.aborted };
  }
}
