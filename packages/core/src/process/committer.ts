import type { Parsed } from "../payload/arrival.ts";
import type { Payload } from "../payload/payload.ts";
import type { Admission } from "../store/operations/admit.ts";
import type { Claim, Demand } from "../store/operations/claim.ts";
import type { Committed } from "../store/operations/commit.ts";
import type { Settlement } from "../store/operations/settle.ts";
import type { Store } from "../store/store.ts";
import { StoreUnavailableError } from "../store/store-error.ts";
import { type Deferred, deferred } from "../support/deferred.ts";
import type { Log } from "../support/log.ts";
import { hasWrites, RETRY_MS, type Settling, WriteLane } from "./write-lane.ts";

/** The processor, as the committer sees it. */
export interface Runner {
  /** `busySlots` belong to callbacks that have ended, but whose writes are yet to commit. */
  demand(busySlots: number): Demand | null;
  /** Gives the function that starts the claim's attempt. `payload` is there if it arrived in the same commit. */
  accept(claim: Claim, payload: Payload | undefined): () => void;
  bury(ids: readonly number[]): void;
}

interface Arriving extends Deferred<Admission> {
  parsed: Parsed;
}

/** Well inside the provider's 30 s. */
const COMMIT_TIMEOUT_MS = 15_000;
/** Bounds the locks that one Postgres transaction takes. */
const MAX_ARRIVALS = 256;
/** A group of this many, or of this size, is worth a commit of its own. Anything from 16 to 24 measures the same. */
const FULL_GROUP = 22;
const FULL_GROUP_BYTES = 1024 * 1024;

/** Group commit with no timer: whatever gathers during one commit goes into the next. */
export class Committer {
  readonly #store: Store;
  readonly #keyWindowMs: number;
  readonly #log: Log;
  readonly #runner: Runner;
  readonly #writeLane: WriteLane;
  #arriving: Arriving[] = [];
  #settling: Settling[] = [];
  #claimRequest: Deferred | undefined;
  #endTurn: (() => void) | undefined;
  #isWanted = false;
  #loop: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(store: Store, keyWindowMs: number, log: Log, runner: Runner) {
    this.#store = store;
    this.#keyWindowMs = keyWindowMs;
    this.#log = log;
    this.#runner = runner;
    this.#writeLane = new WriteLane(store, log, () => this.#wake());
  }

  /** Resolves once the arrival is on stable storage. */
  admit(parsed: Parsed): Promise<Admission> {
    const arriving = { parsed, ...deferred<Admission>() };
    const timer = setTimeout(() => {
      this.#arriving = this.#arriving.filter((other) => other !== arriving);
      arriving.reject(new StoreUnavailableError(`The store did not commit within ${COMMIT_TIMEOUT_MS / 1000} s.`));
    }, COMMIT_TIMEOUT_MS);
    this.#arriving.push(arriving);
    this.#wake();
    this.#hurryIfFull();
    return arriving.promise.finally(() => clearTimeout(timer));
  }

  /** Tries until the settlement commits. Rejects only if the callback's own writes are at fault. */
  settle(settlement: Settlement): Promise<void> {
    if (this.#isStopped) return Promise.resolve();
    const settling = { settlement, ...deferred() };
    if (this.#store.isConcurrent && hasWrites(settling)) {
      this.#writeLane.add([settling]);
    } else {
      this.#settling.push(settling);
      this.#wake();
    }
    return settling.promise;
  }

  /** Resolves once a commit that begins after this call has started whatever it could claim. */
  claim(): Promise<void> {
    this.#claimRequest ??= deferred();
    this.#wake();
    return this.#claimRequest.promise;
  }

  /** Resolves when no commit is under way. */
  async rest(): Promise<void> {
    await this.#loop;
  }

  /** Gives up on settlements that are still waiting. Their leases lapse, and their deliveries run again. */
  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#retry);
    this.#writeLane.stop();
    for (const { resolve } of this.#settling.splice(0)) resolve();
  }

  #wake(): void {
    this.#isWanted = true;
    this.#loop ??= this.#run();
  }

  /** Lets the requests that have already come, and quick callbacks, catch up. A full group waits only for the callbacks. */
  #nextTurn(): Promise<void> {
    return new Promise((resolve) => {
      this.#endTurn = resolve;
      if (this.#isFull()) process.nextTick(resolve);
      else setImmediate(resolve);
    });
  }

  /**
   * Under load, one turn of the event loop reads every waiting request: the store would stand idle until its end, and
   * then the host until the commit's. So once a group is full, each further arrival moves the commits along.
   */
  #hurryIfFull(): void {
    if (!this.#isFull()) return;
    this.#store.collect?.();
    this.#endTurn?.();
  }

  #isFull(): boolean {
    const addBytes = (sum: number, { parsed }: Arriving): number => sum + parsed.arrival.body.byteLength;
    return this.#arriving.length >= FULL_GROUP || this.#arriving.reduce(addBytes, 0) >= FULL_GROUP_BYTES;
  }

  async #run(): Promise<void> {
    while (this.#isWanted) {
      // A full group leaves even before the last one is answered, so that the store works meanwhile.
      if (!this.#isFull()) await this.#nextTurn();
      await this.#commitGroup();
    }
    this.#loop = undefined;
  }

  async #commitGroup(): Promise<void> {
    const arriving = this.#arriving.splice(0, MAX_ARRIVALS);
    const settling = this.#settling.splice(0);
    const claimRequest = this.#claimRequest;
    this.#claimRequest = undefined;
    this.#isWanted = this.#arriving.length > 0;
    const demand = this.#runner.demand(this.#writeLane.size);
    if (arriving.length === 0 && settling.length === 0 && !demand?.slots) return claimRequest?.resolve();

    let committed: Committed;
    try {
      committed = await this.#store.commit({
        arrivals: arriving.map(({ parsed }) => parsed.arrival),
        settlements: settling.map(({ settlement }) => settlement),
        keyWindowMs: this.#keyWindowMs,
        demand,
      });
    } catch (error) {
      return this.#recover(error, arriving, settling, claimRequest);
    }

    this.#runner.bury(committed.dead);
    for (const [position, { resolve }] of arriving.entries()) resolve(committed.admissions[position] as Admission);
    for (const { resolve } of settling) resolve();
    const started = this.#start(committed.claims, arriving).then(claimRequest?.resolve);
    if (!this.#isFull()) await started;
  }

  async #start(claims: readonly Claim[], arriving: readonly Arriving[]): Promise<void> {
    const payloads = arriving.map(({ parsed }) => takePayload(parsed));
    // A commit that outlasted `close()` starts nothing. Its leases lapse.
    if (this.#isStopped) return;
    const starts = claims.map((claim) =>
      this.#runner.accept(claim, typeof claim.body === "number" ? payloads[claim.body] : undefined),
    );
    // The answers go out first, so that a callback which blocks cannot hold them up.
    if (arriving.length > 0 && claims.length > 0) await this.#nextTurn();
    for (const start of starts) start();
  }

  #recover(error: unknown, arriving: Arriving[], settling: Settling[], claimRequest: Deferred | undefined): void {
    if (!this.#isStopped && settling.some(hasWrites)) {
      // A callback's write may be the cause, so the rest go again without them.
      this.#settling.unshift(...settling.filter((one) => !hasWrites(one)));
      this.#writeLane.add(settling.filter(hasWrites));
      this.#arriving.unshift(...arriving);
      this.claim().then(claimRequest?.resolve, claimRequest?.reject ?? (() => {}));
      return;
    }

    this.#settling.unshift(...settling);
    for (const { reject } of arriving) reject(error);
    claimRequest?.reject(error);
    if (this.#isStopped) {
      this.stop();
    } else if (this.#settling.length > 0) {
      this.#log.fault(error);
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#wake(), RETRY_MS);
    }
  }
}

/**
 * A request's objects can outlive it in the old generation, and would drag its payload there with them. Cutting this
 * reference lets the payload die young.
 */
function takePayload(parsed: Parsed): Payload | undefined {
  const { payload } = parsed;
  parsed.payload = undefined;
  return payload;
}
