import type { Trouble } from "./client.ts";

const FIRST_WAIT_MS = 250;
/** Short, so that work resumes soon after an account or an outage is mended. */
const MAX_WAIT_MS = 10_000;
/** Shorter still, so that a row of bad tasks does not hold up the good ones behind it. */
const MAX_WAIT_FOR_A_TASK_MS = 1000;

interface Answer {
  trouble?: Trouble;
  /** The task, where the trouble may be its own. */
  suspect?: number;
}

/** How long to leave the provider alone after a round of requests. */
export class Backoff {
  #failedRounds = 0;
  readonly #suspects = new Set<number>();

  waitMsAfter(answers: readonly Answer[]): number {
    const troubles = answers.flatMap(({ trouble }) => trouble ?? []);
    const allFailed = troubles.length === answers.length;
    if (allFailed) {
      this.#countFailure(answers);
    } else {
      this.#failedRounds = 0;
      this.#suspects.clear();
    }
    const backoffMs = Math.min(FIRST_WAIT_MS * 2 ** this.#failedRounds, MAX_WAIT_MS);

    const waitFor = ({ kind, retryAfterMs }: Trouble): number => {
      // Its owner can mend an account long before the time that the provider names.
      if (kind === "account") return Math.min(retryAfterMs ?? backoffMs, MAX_WAIT_MS);
      if (retryAfterMs !== undefined) return retryAfterMs;
      if (kind !== "limit" && !allFailed) return 0;
      return kind === "task" ? Math.min(backoffMs, MAX_WAIT_FOR_A_TASK_MS) : backoffMs;
    };
    return Math.max(0, ...troubles.map(waitFor));
  }

  /** A task that fails again says nothing new about the provider, and has a backoff of its own. */
  #countFailure(answers: readonly Answer[]): void {
    if (answers.some(({ suspect }) => suspect === undefined || !this.#suspects.has(suspect))) this.#failedRounds++;
    for (const { suspect } of answers) if (suspect !== undefined) this.#suspects.add(suspect);
  }
}
