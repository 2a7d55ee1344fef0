import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Receiver } from "@querying-webhooks/core/internal";

const REQUEST_START = "http.server.request.start";
// Registered, since a dev server's reload can leave an older copy of this module listening.
const CONTENT_TYPE = Symbol.for("querying-webhooks.content-type");
const HAS_ARRIVED = Symbol("querying-webhooks.has-arrived");

type Request = IncomingMessage & { [CONTENT_TYPE]?: string; [HAS_ARRIVED]?: true };

/**
 * An earlier `express.json()` would answer 413 to any result over 100 kB, and no error handler can get that body back.
 * Parsers choose requests by content type, so ours have theirs set aside before any middleware runs.
 *
 * This goes on after `close()`, so that a large delivery gets its 503, until the handler itself is dropped.
 */
export function hideFromBodyParsers(weakReceiver: WeakRef<Receiver>): void {
  subscribe(REQUEST_START, function onRequest(message) {
    const { request, response } = message as { request: Request; response: ServerResponse };
    const receiver = weakReceiver.deref();
    if (!receiver) return unsubscribe(REQUEST_START, onRequest);

    const match = receiver.match(request.method, request.url ?? "");
    if (match === "wrong") {
      // It is the app's request, so it is left alone; but if a parser refuses it, it is still a result gone astray.
      response.once(
        "finish",
        () => response.statusCode === 413 && !request[HAS_ARRIVED] && receiver.countWrongSecret(),
      );
    } else if (match !== "other" && request.headers["content-type"]) {
      request[CONTENT_TYPE] = request.headers["content-type"];
      delete request.headers["content-type"];
    }
  });
}

export function restoreContentType(request: Request): void {
  request[HAS_ARRIVED] = true;
  if (request[CONTENT_TYPE]) request.headers["content-type"] = request[CONTENT_TYPE];
}
