import { setImmediate, setTimeout } from "node:timers/promises";
import { type Settlement, writesOf } from "../store/operations/settle.ts";
import type { Store } from "../store/store.ts";
import { StoreUnavailableError } from "../store/store-error.ts";
import type { Deferred } from "../support/deferred.ts";
import type { Log } from "../support/log.ts";

export interface Settling extends Deferred {
  settlement: Settlement;
}

/** How soon a settlement that could not commit is tried again. */
export const RETRY_MS = 250;

export function hasWrites({ settlement }: Settling): boolean {
  return writesOf(settlement).length > 0;
}

/**
 * Commits settlements that carry `run.write` statements, apart from arrivals, so that a slow or faulty statement holds
 * up no acknowledgement. A group that fails is tried member by member: a deferred foreign key or `ON CONFLICT ROLLBACK`
 * would escape a savepoint.
 */
export class WriteLane {
  readonly #store: Store;
  readonly #log: Log;
  readonly #onRoom: () => void;
  readonly #waiting = new Set<Settling>();
  #isRunning = false;

  constructor(store: Store, log: Log, onRoom: () => void) {
    this.#store = store;
    this.#log = log;
    this.#onRoom = onRoom;
  }

  get size(): number {
    return this.#waiting.size;
  }

  add(settling: readonly Settling[]): void {
    for (const one of settling) this.#waiting.add(one);
    if (!this.#isRunning) void this.#run();
  }

  stop(): void {
    for (const { resolve } of this.#waiting) resolve();
    this.#waiting.clear();
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#waiting.size > 0) {
      await setImmediate();
      const group = [...this.#waiting];
      if (!(await this.#commit(group)) && group.length > 1) for (const one of group) await this.#commit([one]);
      if (group.some((one) => this.#waiting.has(one))) await setTimeout(RETRY_MS);
    }
    this.#isRunning = false;
  }

  async #commit(group: readonly Settling[]): Promise<boolean> {
    try {
      const settlements = group.map(({ settlement }) => settlement);
      await this.#store.commit({ arrivals: [], settlements, keyWindowMs: 0, demand: null });
      this.#finish(group, ({ resolve }) => resolve());
      return true;
    } catch (error) {
      if (error instanceof StoreUnavailableError) this.#log.fault(error);
      else if (group.length === 1) this.#finish(group, ({ reject }) => reject(error));
      return false;
    }
  }

  #finish(group: readonly Settling[], tell: (one: Settling) => void): void {
    for (const one of group) {
      this.#waiting.delete(one);
      tell(one);
    }
    this.#onRoom();
  }
}
