import type { IncomingMessage, ServerResponse } from "node:http";
import { isDeepStrictEqual } from "node:util";
import type { Body, Incoming, Reply } from "@querying-webhooks/core/internal";

/** What Express, a body parser or a cloud function may have added. */
export interface NodeRequest extends IncomingMessage {
  originalUrl?: string;
  protocol?: string;
  route?: { stack?: { handle: unknown }[] };
  body?: unknown;
  _body?: boolean;
  rawBody?: unknown;
}

export function fromNodeRequest(request: NodeRequest, handler: unknown): Incoming {
  const target = request.originalUrl ?? request.url ?? "/";
  return {
    method: request.method,
    target,
    // `app.use` strips the mount point from the URL, and `app.post` matches it whole.
    isAtMountPoint: () =>
      /^\/(\?|$)/.test(request.url ?? "/") || Boolean(request.route?.stack?.some(({ handle }) => handle === handler)),
    header: (name) => request.headers[name] as string | undefined,
    describe: () => ({
      headers: webHeaders(request),
      url: `${request.protocol ?? "http"}://${request.headers.host ?? "localhost"}${target}`,
    }),
    body: () => bodyOf(request),
  };
}

export function webHeaders({ headers }: IncomingMessage): Headers {
  // HTTP/2 adds pseudo-headers, which `Headers` refuses.
  const entries = Object.entries(headers).filter(([name]) => !name.startsWith(":"));
  return new Headers(entries.map(([name, value]): [string, string] => [name, String(value)]));
}

function bodyOf(request: NodeRequest): Body {
  if (!request.readableDidRead && !request.readableEnded) return request;
  const body = request.rawBody ?? request.body;
  // Express 4's parsers leave an empty object on a request that they pass over.
  if (body === undefined || (request._body !== true && isDeepStrictEqual(body, {})))
    throw new Error(
      "Earlier middleware read the request's body, and left neither req.rawBody nor req.body. Mount webhookHandler before it.",
    );
  if (body instanceof Uint8Array) return { inflated: body };
  return typeof body === "string" ? { text: body, isRebuilt: false } : { text: JSON.stringify(body), isRebuilt: true };
}

export function sendReply(response: ServerResponse, { status, headers, body }: Reply): void {
  // The rest of a refused body is thrown away, so that its sender gets to read the answer.
  if (status !== 200) response.req.resume();
  // Timeout middleware may have answered already.
  if (!response.headersSent)
    response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}
