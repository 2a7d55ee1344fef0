import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Receiver } from "@querying-webhooks/core/internal";

const REQUEST_START = "http.server.request.start";
// Registered, since a dev server's reload can leave an older copy of this module listening.
const CONTENT_TYPE = Symbol.for("querying-webhooks.content-type");

type Request = IncomingMessage & { [CONTENT_TYPE]?: string };

/** Held weakly, and not dropped at `close()`: a large delivery must still get its 503 for as long as the handler is mounted. */
const receivers = new Set<WeakRef<Receiver>>();
/** Requests to a wrong secret that no handler of ours has seen yet. */
const unreached = new WeakSet<Request>();

/**
 * An earlier `express.json()` would answer 413 to any result over 100 kB, and no error handler can get that body back.
 * Parsers choose requests by content type, so ours have theirs set aside before any middleware runs.
 */
export function hideFromBodyParsers(receiver: Receiver): void {
  if (receivers.size === 0) subscribe(REQUEST_START, onRequest);
  receivers.add(new WeakRef(receiver));
}

function onRequest(message: unknown): void {
  const { request, response } = message as { request: Request; response: ServerResponse };
  const strangers: Receiver[] = [];
  for (const weakReceiver of receivers) {
    const receiver = weakReceiver.deref();
    const match = receiver?.match(request.method, request.url ?? "");
    if (!receiver) receivers.delete(weakReceiver);
    else if (match === "wrong") strangers.push(receiver);
    else if (match !== "other") {
      request[CONTENT_TYPE] ??= request.headers["content-type"];
      delete request.headers["content-type"];
      return;
    }
  }
  if (receivers.size === 0) unsubscribe(REQUEST_START, onRequest);
  if (strangers.length === 0) return;

  // A request to an old secret is the app's, and is left alone. If a parser refuses it, it must still be counted.
  unreached.add(request);
  response.once("finish", () => {
    if (response.statusCode === 413 && unreached.has(request)) {
      for (const receiver of strangers) receiver.countWrongSecret();
    }
  });
}

export function restoreContentType(request: Request): void {
  const contentType = request[CONTENT_TYPE];
  if (contentType) request.headers["content-type"] = contentType;
  else unreached.delete(request);
}
