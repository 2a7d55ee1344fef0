import { parseArrival } from "../payload/arrival.ts";
import type { Attempted } from "../process/processor.ts";
import type { Incoming, Receiver } from "../receive/receiver.ts";
import type { Reply } from "../receive/replies.ts";
import { deferred } from "../support/deferred.ts";
import type { Runtime } from "./runtime.ts";
import { afterRequest } from "./shifts.ts";

// Registered, since a bundler can leave two copies of this module in one app.
export const INTERNALS: unique symbol = Symbol.for("querying-webhooks.internals");

/** What our own packages need from an inbox, beyond its public methods. */
export class Internals {
  readonly receiver: Receiver;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.receiver = runtime.receiver;
  }

  get hasBackground(): boolean {
    return this.#runtime.settings.background;
  }

  /** See `Receiver.receive`. An inbox with no background runs the callback under `waitUntil`. */
  receive(request: Incoming, waitUntil?: (work: Promise<unknown>) => void): Promise<Reply | null> | null {
    const answer = this.receiver.receive(request);
    if (!answer || !waitUntil) return answer;
    return answer.then((reply) => {
      try {
        if (reply?.status === 200) waitUntil(afterRequest(this.#runtime));
      } catch (error) {
        // The delivery is stored, so it is acknowledged all the same.
        this.#runtime.log.fault(error);
      }
      return reply;
    });
  }

  redact(text: string): string {
    return this.#runtime.redact(text);
  }

  /** Stores a body as a webhook would, waits for its first attempt, and throws what that threw. Returns its id. */
  async deliver(body: Uint8Array, context: string | undefined): Promise<number> {
    const { processor } = this.#runtime;
    const { arrival, payload } = parseArrival(body, "webhook");
    if (!payload) throw new TypeError(`querying-webhooks: ${arrival.problem}`);

    return processor.onShift(Number.POSITIVE_INFINITY, async (shift) => {
      const { id, outcome } = await processor.admit({ arrival: { ...arrival, context }, payload });
      if (outcome !== "stored") return id;
      const attempted = deferred();
      const listen = ({ id: attemptedId, ending }: Attempted): void => {
        if (attemptedId !== id) return;
        if (ending.kind === "returned") attempted.resolve();
        else attempted.reject(ending.error);
      };
      processor.on("attempted", listen);
      // With no callback for it here, there is no attempt to wait for.
      await Promise.race([attempted.promise, processor.drain(shift)]).finally(() => processor.off("attempted", listen));
      return id;
    });
  }
}

export function internalsOf(inbox: object): Internals {
  const internals = (inbox as { [INTERNALS]?: Internals } | undefined)?.[INTERNALS];
  if (!internals) {
    throw new TypeError("querying-webhooks: expected an inbox, from createInbox() or a webhookHandler's .inbox.");
  }
  return internals;
}
