import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { IncomingMessage } from "node:http";
import type { Internals } from "@querying-webhooks/core/internal";

const REQUEST_START = "http.server.request.start";
// Registered, since a dev server's reload can leave an older copy of this module listening.
const CONTENT_TYPE = Symbol.for("querying-webhooks.content-type");

type Request = IncomingMessage & { [CONTENT_TYPE]?: string };

/**
 * An earlier `express.json()` would answer 413 to any result over 100 kB, and no error handler can get that body back.
 * Parsers choose requests by content type, so ours have theirs set aside before any middleware runs.
 */
export function hideFromBodyParsers(inbox: Internals): void {
  const onRequest = (message: unknown): void => {
    const { request } = message as { request: Request };
    if (!inbox.mayBeOurs(request.method, request.url ?? "") || !request.headers["content-type"]) return;
    request[CONTENT_TYPE] = request.headers["content-type"];
    delete request.headers["content-type"];
  };
  subscribe(REQUEST_START, onRequest);
  inbox.closed.addEventListener("abort", () => unsubscribe(REQUEST_START, onRequest));
}

export function restoreContentType(request: Request): void {
  if (request[CONTENT_TYPE]) request.headers["content-type"] = request[CONTENT_TYPE];
}
