import type { Log } from "../support/log.ts";
import { waitUpTo } from "../support/time.ts";

const ROUND_MS = 750;

/** The requests under way. They go out in rounds, and a round leaves its slow ones behind to finish by themselves. */
export class Requests {
  readonly #log: Log;
  readonly #underWay = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(log: Log) {
    this.#log = log;
  }

  /** Waits until fewer than `max` are under way, and returns how many more may start. */
  async room(max: number, signal: AbortSignal): Promise<number> {
    while (this.#underWay.size >= max) await Promise.race(this.#underWay);
    return this.#isClosed || signal.aborted ? 0 : max - this.#underWay.size;
  }

  /** Records the prompt answers together, and each late one when it comes. */
  async round<Answer>(requests: Promise<Answer>[], record: (answers: Answer[]) => Promise<void>): Promise<void> {
    const prompt: Answer[] = [];
    let isOver = false;
    const endings = requests.map(async (request) => {
      const answer = await request;
      if (isOver) await record([answer]);
      else prompt.push(answer);
    });
    for (const ending of endings) {
      const watched: Promise<unknown> = ending
        .catch((error) => isOver && this.#log.fault(error))
        .finally(() => this.#underWay.delete(watched));
      this.#underWay.add(watched);
    }
    try {
      await waitUpTo(ROUND_MS, Promise.all(endings));
    } finally {
      isOver = true;
      if (prompt.length > 0) await record(prompt);
    }
  }

  async rest(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  /** Leaves no room for more. */
  close(): void {
    this.#isClosed = true;
  }
}
