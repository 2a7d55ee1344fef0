import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import type { Body, Incoming } from "./receiver.ts";
import type { Reply } from "./replies.ts";

/** Translates a Web `Request`. */
export function fromWebRequest(request: Request): Incoming {
  return {
    method: request.method,
    target: request.url,
    isAtMountPoint: () => true,
    header: (name) => request.headers.get(name) ?? undefined,
    describe: () => ({ headers: request.headers, url: request.url }),
    body: () => webBody(request),
  };
}

export function webBody(request: Request): Body {
  if (request.bodyUsed) {
    throw new Error("The request's body was read before it reached the inbox. Pass request.clone().");
  }
  return { form: "sent", source: request.body ? Readable.fromWeb(request.body as ReadableStream) : new Uint8Array() };
}

export function toWebResponse({ status, headers, body }: Reply): Response {
  // A copy, since a server may add to the headers of the response that it is given.
  return new Response(body || null, { status, headers: body ? { ...headers } : { "content-length": "0" } });
}
