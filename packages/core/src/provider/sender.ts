import type { TaskError } from "../payload/task-error.ts";
import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";
import { Backoff } from "./backoff.ts";
import type { ProviderClient, SendAnswer, Trouble } from "./client.ts";
import { Requests } from "./requests.ts";

const MAX_AT_ONCE = 16;
/** How many slow requests may be left behind before they hold up new ones. */
const MAX_LEFT_BEHIND = 3;

export interface Sent {
  /** Tasks that the provider accepted. */
  sent: number;
}

/** Sends the outbox. The plan's limit is not published, so it sends more at once until the provider says to wait. */
export class Sender {
  readonly requests: Requests;
  readonly #store: Store;
  readonly #client: ProviderClient;
  readonly #log: Log;
  readonly #webhookUrl: () => Promise<string | undefined>;
  readonly #backoff = new Backoff();
  #atOnce = 1;
  #isPaused = false;

  constructor(store: Store, client: ProviderClient, log: Log, webhookUrl: () => Promise<string | undefined>) {
    this.requests = new Requests(log);
    this.#store = store;
    this.#client = client;
    this.#log = log;
    this.#webhookUrl = webhookUrl;
  }

  /** Sends some due tasks, and adds to `tally` as they are accepted. Returns false if none was due. */
  async round(signal: AbortSignal, tally: Sent): Promise<boolean> {
    // The URL holds the secret, so it joins each request here and is never stored with one.
    const url = await this.#webhookUrl();
    const room = await this.requests.room(Math.min(this.#atOnce + MAX_LEFT_BEHIND, MAX_AT_ONCE), signal);
    const sends = room > 0 ? await this.#store.claimSends(Math.min(room, this.#atOnce)) : [];
    await this.requests.round(
      sends.map(async ({ id, request }) => ({
        id,
        ...(await this.#client.send({ ...JSON.parse(request), ...(url && { webhook: { url } }) }, signal)),
      })),
      (answers) => this.#record(answers, signal, tally),
    );
    return sends.length > 0;
  }

  async #record(answers: (SendAnswer & { id: number })[], signal: AbortSignal, tally: Sent): Promise<void> {
    const waitMs = this.#backoff.waitMsAfter(
      answers.map(({ id, outcome, trouble }) => ({
        trouble,
        suspect: outcome.kind === "deferred" && outcome.keepsPlace ? undefined : id,
      })),
    );
    this.#atOnce = waitMs > 0 ? 1 : Math.min(this.#atOnce * 2, MAX_AT_ONCE);
    const troubles = answers.flatMap(({ trouble }) => trouble ?? []);
    const accepted = answers.filter(({ outcome }) => outcome.kind === "accepted").length;
    const accountFault = troubles.find(({ kind }) => kind === "account")?.error;
    const isMended = accepted > 0 || troubles.some(({ kind }) => kind === "limit");
    if (!signal.aborted) this.#report(troubles, accountFault, isMended);

    const outcomes = answers.map(({ id, outcome }) => ({ id, outcome }));
    await this.#store.recordSends({ outcomes, waitMs, pause: accountFault ?? (isMended ? null : undefined) });
    tally.sent += accepted;
  }

  #report(troubles: readonly Trouble[], account: TaskError | undefined, isMended: boolean): void {
    if (account && !this.#isPaused) {
      const message =
        "Sending is paused: the provider refuses this account. Check provider.apiKey and the account's credits. " +
        "No task is rejected, and sending resumes by itself.";
      this.#log.write("error", message, { code: account.code, reason: account.message });
    } else if (!account && isMended && this.#isPaused) {
      this.#log.write("info", "Sending has resumed.");
    }
    this.#isPaused = account !== undefined || (this.#isPaused && !isMended);

    const other = troubles.find(({ kind }) => kind === "task" || kind === "outage")?.error;
    if (other) {
      this.#log.sometimes("warn", "A task could not be sent, and will be sent again under the same key.", {
        code: other.code,
        reason: other.message,
      });
    }
  }
}
