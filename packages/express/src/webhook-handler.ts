import type { IncomingMessage, ServerResponse } from "node:http";
import type { EngineResponse, Inbox, InboxOptions } from "@querying-webhooks/core";
import { internalsOf, NOT_FOUND, toInbox } from "@querying-webhooks/core/internal";
import { hideFromBodyParsers, restoreContentType } from "./body-parsers.ts";
import { shareHiddenClasses } from "./hidden-classes.ts";
import { fromNodeRequest, sendReply } from "./node-http.ts";

/** Express middleware, and a `node:http` request listener. */
export interface WebhookHandler<Context = unknown, Response = EngineResponse> {
  (request: IncomingMessage, response: ServerResponse, next?: (error?: unknown) => void): void;
  readonly inbox: Inbox<Context, Response>;
}

/**
 * Stores each delivery, answers 200, and then runs its callback. It takes only a POST whose last path segment is the
 * secret, so it is safe at any mount point, before or after `express.json()`.
 *
 * @example
 * app.use("/hooks", webhookHandler({ onCompleted: async ({ task, response }) => {} }));
 */
export function webhookHandler<Context = unknown, Response = EngineResponse>(
  optionsOrInbox?: InboxOptions<Context, Response> | Inbox<Context, Response>,
): WebhookHandler<Context, Response> {
  const inbox = toInbox(optionsOrInbox);
  const internals = internalsOf(inbox);
  hideFromBodyParsers(internals.receiver);

  const handler = (request: IncomingMessage, response: ServerResponse, next?: (error?: unknown) => void): void => {
    const passOn = (): void => (next ? next() : sendReply(response, NOT_FOUND));
    restoreContentType(request);
    const answer = internals.receive(fromNodeRequest(request, handler));
    if (answer) {
      shareHiddenClasses(request, response);
      answer.then((reply) => (reply ? sendReply(response, reply) : passOn()));
    } else {
      passOn();
    }
  };
  return Object.assign(handler, { inbox });
}
