import type { Trouble } from "./client.ts";

const FIRST_WAIT_MS = 250;
/** Short, so that work resumes soon after an account or an outage is mended. */
const MAX_WAIT_MS = 10_000;

/** How long to leave the provider alone after a round of requests. */
export class Backoff {
  #failedRounds = 0;

  waitMsAfter(answers: readonly { trouble?: Trouble }[]): number {
    const troubles = answers.flatMap(({ trouble }) => trouble ?? []);
    const allFailed = troubles.length === answers.length;
    this.#failedRounds = allFailed ? this.#failedRounds + 1 : 0;

    const asked = troubles.flatMap(({ retryAfterMs }) => retryAfterMs ?? []);
    if (asked.length > 0) return Math.max(...asked);
    if (!allFailed && troubles.every(({ kind }) => kind === "other")) return 0;
    return Math.min(FIRST_WAIT_MS * 2 ** this.#failedRounds, MAX_WAIT_MS);
  }
}
