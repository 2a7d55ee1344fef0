import type { UserWrite } from "../store/database.ts";
import type { Claim } from "../store/operations/claim.ts";
import { fromJson } from "../store/views/values.ts";
import { deferred } from "../support/deferred.ts";
import type { Log } from "../support/log.ts";
import type { Run } from "./callbacks.ts";
import { toUserWrite } from "./user-write.ts";

/** `released` is a hand-back at shutdown, and `cut` one at the end of a tick. */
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
  readonly #ending = deferred<Ending>();
  readonly #controller = new AbortController();
  readonly #timer: NodeJS.Timeout;
  #endedAs: Ending["kind"] | undefined;

  constructor(claim: Claim, timeoutMs: number, log: Log, callback: (run: Run) => unknown) {
    const writes: UserWrite[] = [];
    const run = new AttemptRun(claim, this.#controller, (sql, params) => {
      if (!this.#endedAs) writes.push(toUserWrite(sql, params));
      else if (this.#endedAs === "returned") log.sometimes("error", LATE_WRITE, { taskId: claim.taskId });
    });
    this.#timer = setTimeout(() => {
      this.stop(
        "threw",
        new DOMException(`The callback timed out: it ran for longer than timeoutMs (${timeoutMs}).`, "TimeoutError"),
      );
    }, timeoutMs);
    new Promise((resolve) => resolve(callback(run))).then(
      () => this.#end({ kind: "returned", writes }),
      (error) => this.#end({ kind: "threw", error }),
    );
  }

  get ending(): Promise<Ending> {
    return this.#ending.promise;
  }

  stop(kind: "threw" | "released" | "cut", error: Error): void {
    if (this.#endedAs) return;
    this.#end({ kind, error });
    this.#controller.abort(error);
  }

  #end(ending: Ending): void {
    this.#endedAs ??= ending.kind;
    clearTimeout(this.#timer);
    this.#ending.resolve(ending);
  }
}
