import type { UserWrite } from "../store/database.ts";
import type { Claim } from "../store/operations/claim.ts";
import { fromJson } from "../store/views/values.ts";
import { deferred } from "../support/deferred.ts";
import type { Log } from "../support/log.ts";
import type { Run } from "./callbacks.ts";
import { toUserWrite } from "./user-write.ts";

/** `released` is a hand-back at shutdown, or for want of a slot. `cut` is one at the end of a tick. */
export type Ending = { kind: "returned"; writes: UserWrite[] } | { kind: "threw" | "released" | "cut"; error: unknown };

const LATE_WRITE = "run.write was called after its callback had returned, and did nothing. Is an await missing?";

/** Every run shares one getter. V8 would put a getter made for each in the old generation, and its payload with it. */
class AttemptRun implements Run {
  readonly attempt: number;
  readonly context: unknown;
  readonly batchId: string | undefined;
  readonly write: Run["write"];
  declare readonly signal: AbortSignal;
  readonly #controller: AbortController;

  /** Node makes a signal only when it is first read, and most callbacks never read it. */
  static readonly #signal: PropertyDescriptor = {
    enumerable: true,
    get(this: AttemptRun) {
      return this.#controller.signal;
    },
  };

  constructor(claim: Claim, controller: AbortController, write: Run["write"]) {
    this.attempt = claim.attempt;
    this.context = fromJson(claim.context);
    this.batchId = claim.batchId ?? undefined;
    this.write = write;
    this.#controller = controller;
    // Not on the prototype, so that `{ ...run }` has it too.
    Object.defineProperty(this, "signal", AttemptRun.#signal);
  }
}

/** One run of a callback. It ends once: by returning, throwing or being stopped. Whatever comes later changes nothing. */
export class Attempt {
  /** Undefined until it has ended, and for good if it was stopped before its start. */
  durationMs: number | undefined;
  readonly #claim: Claim;
  readonly #timeoutMs: number;
  readonly #log: Log;
  readonly #ending = deferred<Ending>();
  readonly #controller = new AbortController();
  #callback: ((run: Run) => unknown) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #startedAt: number | undefined;
  #endedAs: Ending["kind"] | undefined;

  constructor(claim: Claim, timeoutMs: number, log: Log, callback: (run: Run) => unknown) {
    this.#claim = claim;
    this.#timeoutMs = timeoutMs;
    this.#log = log;
    this.#callback = callback;
  }

  get ending(): Promise<Ending> {
    return this.#ending.promise;
  }

  start(): void {
    const callback = this.#callback;
    if (!callback || this.#endedAs) return;
    // It holds the payload, which would otherwise follow this object into the old generation.
    this.#callback = undefined;
    const writes: UserWrite[] = [];
    const run = new AttemptRun(this.#claim, this.#controller, (sql, params) => {
      if (!this.#endedAs) writes.push(toUserWrite(sql, params));
      else if (this.#endedAs === "returned") this.#log.sometimes("error", LATE_WRITE, { taskId: this.#claim.taskId });
    });
    this.#startedAt = performance.now();
    this.#timer = setTimeout(() => {
      const message = `The callback timed out: it ran for longer than timeoutMs (${this.#timeoutMs}).`;
      this.stop("threw", new DOMException(message, "TimeoutError"));
    }, this.#timeoutMs);
    new Promise((resolve) => resolve(callback(run))).then(
      () => this.#end({ kind: "returned", writes }),
      (error) => this.#end({ kind: "threw", error }),
    );
  }

  /** One that has not started is handed back, whatever the reason. */
  stop(kind: "threw" | "released" | "cut", error: Error): void {
    if (this.#endedAs) return;
    this.#end({ kind: this.#startedAt === undefined ? "released" : kind, error });
    this.#controller.abort(error);
  }

  #end(ending: Ending): void {
    if (this.#endedAs) return;
    this.#endedAs = ending.kind;
    if (this.#startedAt !== undefined) this.durationMs = performance.now() - this.#startedAt;
    clearTimeout(this.#timer);
    this.#ending.resolve(ending);
  }
}
