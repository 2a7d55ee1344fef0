import type { Database } from "./database.ts";
import { type HeldLease, Leases } from "./leases.ts";
import { type Committed, commit, type Group, renew } from "./operations/commit.ts";
import { type OperationName, operations } from "./store.ts";
import { LEASE_MS } from "./transitions.ts";

/** A few renewals can fail before a lease lapses. */
const RENEW_EVERY_MS = LEASE_MS / 4;
const RENEW_RETRY_MS = 250;
const STALL_MS = 1000;
/** What stalled this process kept the others from renewing too. They get this long to catch up. */
const GRACE_MS = 3000;

/** Changes when the machine sleeps or its clock is set, and either can end every lease at once. */
function clockOffset(): number {
  return Date.now() - performance.now();
}

/** Runs operations beside a database, and renews the leases that they take. For SQLite, it lives in the store's thread. */
export class Engine {
  readonly #database: Database;
  readonly #leases: Leases;
  #renewal: NodeJS.Timeout | undefined;
  #renewalDueAt = Number.POSITIVE_INFINITY;
  #startedAt: number | undefined;
  #graceUntil = 0;
  #clockOffset = clockOffset();
  #isStopped = false;

  constructor(database: Database, held: readonly HeldLease[] = []) {
    this.#database = database;
    this.#leases = new Leases(held);
    if (held.length > 0) this.#stalled();
    this.#renewIn(0);
  }

  async run(name: OperationName, input: unknown): Promise<unknown> {
    try {
      return await (name === "commit"
        ? this.#commit(input as Group)
        : operations[name](this.#database, input as never));
    } catch (error) {
      if ((error as Error).name === "StoreUnavailableError") this.#stalled();
      throw error;
    }
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#renewal);
  }

  async #commit(group: Group): Promise<Committed> {
    const askedAt = performance.now();
    if (group.demand) this.#startedAt ??= await this.#database.read((reader) => reader.clock());
    const demand = group.demand && { ...group.demand, startedAt: this.#startedAt };
    const committed = await commit(this.#database, { ...group, demand }, () => {
      this.#noticeStall(Math.min(askedAt, this.#renewalDueAt));
      return performance.now() >= this.#graceUntil;
    });
    this.#leases.follow(group, committed);
    this.#renewIn(RENEW_EVERY_MS);
    return committed;
  }

  #noticeStall(dueAt: number): void {
    const jumpMs = clockOffset() - this.#clockOffset;
    this.#clockOffset += jumpMs;
    if (Math.max(performance.now() - dueAt, jumpMs) > STALL_MS) this.#stalled();
  }

  #stalled(): void {
    this.#graceUntil = performance.now() + GRACE_MS;
  }

  #renewIn(delayMs: number): void {
    if (this.#isStopped || this.#renewal || this.#leases.live().length === 0) return;
    this.#renewalDueAt = performance.now() + delayMs;
    this.#renewal = setTimeout(() => this.#renew(), delayMs).unref();
  }

  async #renew(): Promise<void> {
    let nextInMs = RENEW_EVERY_MS;
    try {
      const live = this.#leases.live();
      if (live.length > 0) await renew(this.#database, live);
      this.#noticeStall(this.#renewalDueAt);
    } catch {
      // The next commit or peek meets the same fault, and reports it.
      this.#stalled();
      nextInMs = RENEW_RETRY_MS;
    }
    this.#renewal = undefined;
    this.#renewalDueAt = Number.POSITIVE_INFINITY;
    this.#renewIn(nextInMs);
  }
}
