import type { EngineResponse, Inbox, InboxOptions } from "@querying-webhooks/core";
import { internalsOf, toInbox, toWebResponse } from "@querying-webhooks/core/internal";
import { Hono } from "hono";
import { fromContext, waitUntilOf } from "./context.ts";

/** A Hono app to mount with `app.route`. */
export type WebhookHandler<Context = unknown, Response = EngineResponse> = Hono & {
  readonly inbox: Inbox<Context, Response>;
};

/**
 * Stores each delivery, answers 200, and then runs its callback. It takes only a POST whose last path segment is the
 * secret, so it is safe at any mount point.
 *
 * @example
 * app.route("/hooks", webhookHandler({ onCompleted: async ({ task, response }) => {} }));
 */
export function webhookHandler<Context = unknown, Response = EngineResponse>(
  optionsOrInbox?: InboxOptions<Context, Response> | Inbox<Context, Response>,
): WebhookHandler<Context, Response> {
  const inbox = toInbox(optionsOrInbox);
  const internals = internalsOf(inbox);
  const app = new Hono().post("*", async (c, next) => {
    const reply = await internals.receive(fromContext(c), internals.hasBackground ? undefined : waitUntilOf(c));
    return reply ? toWebResponse(reply) : next();
  });
  return Object.assign(app as Hono, { inbox });
}
