import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";
import { Backoff } from "./backoff.ts";
import type { ProviderClient, Trouble } from "./client.ts";

const MAX_AT_ONCE = 16;

/** Sends the outbox. The plan's limit is not published, so it sends more at once until the provider says to wait. */
export class Sender {
  readonly #store: Store;
  readonly #client: ProviderClient;
  readonly #log: Log;
  readonly #webhookUrl: () => Promise<string | undefined>;
  readonly #backoff = new Backoff();
  #atOnce = 1;
  #isPaused = false;

  constructor(store: Store, client: ProviderClient, log: Log, webhookUrl: () => Promise<string | undefined>) {
    this.#store = store;
    this.#client = client;
    this.#log = log;
    this.#webhookUrl = webhookUrl;
  }

  /** Sends some due tasks, and returns how many the provider accepted; or null if none was due. */
  async round(signal: AbortSignal): Promise<number | null> {
    // The URL holds the secret, so it joins each request here and is never stored with one.
    const url = await this.#webhookUrl();
    const sends = await this.#store.claimSends(this.#atOnce);
    if (sends.length === 0) return null;
    const answers = await Promise.all(
      sends.map(async ({ id, request }) => ({
        id,
        ...(await this.#client.send({ ...JSON.parse(request), ...(url && { webhook: { url } }) }, signal)),
      })),
    );

    const waitMs = this.#backoff.waitMsAfter(answers);
    this.#atOnce = waitMs > 0 ? 1 : Math.min(this.#atOnce * 2, MAX_AT_ONCE);
    const troubles = answers.flatMap(({ trouble }) => trouble ?? []);
    const accepted = answers.filter(({ outcome }) => outcome.kind === "accepted").length;
    const accountFault = troubles.find(({ kind }) => kind === "account")?.error;
    const isMended = accepted > 0 || troubles.some(({ kind }) => kind === "limit");
    if (!signal.aborted) this.#report(troubles, isMended);

    const outcomes = answers.map(({ id, outcome }) => ({ id, outcome }));
    await this.#store.recordSends({ outcomes, waitMs, pause: accountFault ?? (isMended ? null : undefined) });
    return accepted;
  }

  #report(troubles: readonly Trouble[], isMended: boolean): void {
    const account = troubles.find(({ kind }) => kind === "account")?.error;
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
    if (other)
      this.#log.sometimes("warn", "A task could not be sent, and will be sent again under the same key.", {
        code: other.code,
        reason: other.message,
      });
  }
}
