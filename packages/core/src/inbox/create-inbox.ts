import * as z from "zod/mini";
import type { EngineResponse } from "../payload/payload.ts";
import { batchToSubmit, batchToTrack } from "../provider/new-batch.ts";
import { NOT_FOUND } from "../receive/replies.ts";
import { fromWebRequest, toWebResponse } from "../receive/web.ts";
import { StoreUnavailableError } from "../store/store-error.ts";
import { check, fields, httpUrl, milliseconds, rule, text, wholeNumber } from "../support/check.ts";
import { HOUR_MS, MINUTE_MS } from "../support/time.ts";
import { listBatches, listTasks, noSuchBatch, openBatch, requireCourier, waitForBatch } from "./batches.ts";
import { exportAll, get, list, mend } from "./deliveries.ts";
import type { Inbox } from "./inbox.ts";
import { INTERNALS, Internals } from "./internals.ts";
import { Lifecycle } from "./lifecycle.ts";
import type { InboxOptions } from "./options.ts";
import { Runtime } from "./runtime.ts";
import { toSettings } from "./settings.ts";
import { idle, tick } from "./shifts.ts";

/** Docker kills a container 10 s after asking it to stop. */
const CLOSE_TIMEOUT_MS = 8000;
const TICK_TIMEOUT_MS = 50_000;

const timeLimit = fields({ timeoutMs: z.optional(milliseconds(0)) });
const activitySchema = fields({
  periodMs: z._default(
    rule<number>(
      "a whole number of minutes, in milliseconds",
      (value) => Number.isSafeInteger(value) && (value as number) > 0 && (value as number) % MINUTE_MS === 0,
    ),
    HOUR_MS,
  ),
  periods: z._default(wholeNumber(1, 1440), 24),
});

/**
 * Makes an inbox, for `webhookHandler(inbox)`, for `inbox.fetch`, or for a worker with no server.
 * Without callbacks it only receives. A bad option throws here.
 */
export function createInbox<Context = unknown, Response = EngineResponse>(
  options: InboxOptions<Context, Response> = {},
): Inbox<Context, Response> {
  // The type parameters are the caller's word for what is stored. Nothing checks them.
  return inboxOn(new Runtime(toSettings(options as InboxOptions), false)) as Inbox<Context, Response>;
}

export function inboxOn(runtime: Runtime): Inbox {
  const { store } = runtime;
  const lifecycle = new Lifecycle(runtime);
  const internals = new Internals(runtime);
  /** For a call that may leave work for the background. */
  const queueing = <Result>(call: Promise<Result>): Promise<Result> => call.finally(() => lifecycle.wake());

  const inbox: Inbox = {
    async ready() {
      if (lifecycle.closed.aborted) throw new StoreUnavailableError("The inbox is closed.");
      await runtime.open();
    },
    async url(base) {
      return runtime.url(check(httpUrl, base instanceof URL ? base.href : base, "url's base"));
    },
    async fetch(request, options) {
      if (runtime.unusable) throw runtime.unusable;
      const reply = await internals.receive(fromWebRequest(request), options?.waitUntil?.bind(options));
      return toWebResponse(reply ?? NOT_FOUND);
    },
    idle: () => idle(runtime),
    work: () => lifecycle.work(),
    tick: async (options = {}) =>
      tick(runtime, check(timeLimit, options, "tick's options").timeoutMs ?? TICK_TIMEOUT_MS),
    close: async (options = {}) =>
      lifecycle.close(check(timeLimit, options, "close's options").timeoutMs ?? CLOSE_TIMEOUT_MS),

    async stats() {
      await runtime.wrongSecrets.save();
      return store.stats();
    },
    activity: async (options = {}) => store.activity(check(activitySchema, options, "activity's options")),
    list: (options = {}) => list(store, options),
    get: (which) => get(store, which),
    export: (filter = {}) => exportAll(store, filter),
    replay: (selector = {}) => queueing(mend(store, "replay", selector)),
    discard: (selector) => queueing(mend(store, "discard", selector)),
    backup: async (file) => store.backup(check(text, file, "backup's file")),

    async submit(tasks, options = {}) {
      requireCourier(runtime, "submit");
      return queueing(openBatch(runtime, batchToSubmit(tasks, options), "submit"));
    },
    track: async (tasks, options = {}) => queueing(openBatch(runtime, batchToTrack(tasks, options), "track")),
    batch: async (id) => store.batch(check(text, id, "batch's id")),
    batches: async (options = {}) => listBatches(store, options),
    waitForBatch: async (id, options) =>
      waitForBatch(runtime, check(text, id, "waitForBatch's id"), lifecycle.closed, options?.signal),
    tasks: async (options) => listTasks(store, options),
    async cancel(batchId) {
      const count = await queueing(store.cancel(check(text, batchId, "cancel's batchId")));
      if (count === null) throw noSuchBatch(batchId);
      return count;
    },
    async reconcile() {
      const courier = requireCourier(runtime, "reconcile");
      await runtime.open();
      return courier.reconcile();
    },
  };
  return Object.defineProperty(inbox, INTERNALS, { value: internals });
}

/** What `webhookHandler` does with its argument. */
export function toInbox<Context, Response>(
  given: InboxOptions<Context, Response> | Inbox<Context, Response> | undefined,
): Inbox<Context, Response> {
  return given instanceof Object && INTERNALS in given
    ? (given as Inbox<Context, Response>)
    : createInbox(given as InboxOptions<Context, Response>);
}
