import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";

/** Anyone can send these requests, so they must not be able to keep the disk busy. */
const SAVE_EVERY_MS = 1000;

/** Counts the requests to a secret of our shape that is not ours. */
export class WrongSecrets {
  readonly #store: Store;
  readonly #log: Log;
  #unsaved = 0;
  #savedAt = Number.NEGATIVE_INFINITY;
  #saving: Promise<void> = Promise.resolve();

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  count(): void {
    this.#log.sometimes(
      "warn",
      "A POST came to a qwh_ secret that is not this inbox's. It is probably a paid result going to an old URL: " +
        "add the old secret to the secret option, or to QUERYING_WEBHOOKS_SECRET after a comma.",
    );
    this.#unsaved++;
    if (performance.now() - this.#savedAt > SAVE_EVERY_MS) void this.save();
  }

  /** Resolves when every request so far is in the store's count, or has failed to get there. */
  save(): Promise<void> {
    if (this.#unsaved > 0) {
      this.#saving = this.#store.countWrongSecrets(this.#unsaved).catch((error) => this.#log.fault(error));
      this.#unsaved = 0;
      this.#savedAt = performance.now();
    }
    return this.#saving;
  }
}
