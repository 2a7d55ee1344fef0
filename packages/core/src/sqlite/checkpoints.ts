import type { Arrival } from "../store/operations/admit.ts";

/** Larger pages take fewer writes for a body, but each delivery also dirties a whole page of two indexes. */
export const PAGE_BYTES = 8192;
/** The writer's own checkpoint, which alone lets the WAL start again from its beginning under a steady load. */
export const WAL_PAGES = 4000;
const EVERY_BYTES = 2 * 1024 * 1024;

/**
 * Has another thread copy the WAL into the file as it fills, so that little is left for the checkpoint that stalls a
 * commit. Before SQLite 3.51.3 that could race with a reset of the WAL, so the floor on better-sqlite3 must not drop.
 */
export class Checkpoints {
  readonly #checkpoint: () => Promise<unknown>;
  #bytes = 0;
  #isRunning = false;

  constructor(checkpoint: () => Promise<unknown>) {
    this.#checkpoint = checkpoint;
  }

  count(arrivals: readonly Arrival[]): void {
    // Besides its body, an arrival dirties a page of each of those indexes.
    for (const { body } of arrivals) this.#bytes += body.byteLength + 2 * PAGE_BYTES;
    if (this.#bytes < EVERY_BYTES || this.#isRunning) return;
    this.#bytes = 0;
    this.#isRunning = true;
    // After a failure the writer does the work itself, and reports what is wrong.
    void Promise.allSettled([this.#checkpoint()]).then(() => {
      this.#isRunning = false;
    });
  }
}
