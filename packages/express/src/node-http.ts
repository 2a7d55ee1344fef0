import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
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
  // Express gives each request a hidden class of its own, so every look at one is slow.
  const { headers } = request;
  const target = request.originalUrl ?? request.url ?? "/";
  return {
    method: request.method,
    target,
    // `app.use` strips the mount point from the URL, and `app.post` matches it whole.
    isAtMountPoint: () =>
      /^\/(\?|$)/.test(request.url ?? "/") || Boolean(request.route?.stack?.some(({ handle }) => handle === handler)),
    header: (name) => headers[name] as string | undefined,
    describe: () => ({
      headers: webHeaders(headers),
      url: `${request.protocol ?? "http"}://${headers.host ?? "localhost"}${target}`,
    }),
    body: () => bodyOf(request),
  };
}

function webHeaders(headers: IncomingHttpHeaders): Headers {
  // HTTP/2 adds pseudo-headers, which `Headers` refuses.
  const entries = Object.entries(headers).filter(([name]) => !name.startsWith(":"));
  return new Headers(entries.map(([name, value]): [string, string] => [name, String(value)]));
}

function bodyOf(request: NodeRequest): Body {
  if (!request.readableDidRead && !request.readableEnded) return { form: "sent", source: request };
  const body = request.rawBody ?? request.body;
  // Express 4's parsers leave an empty object on a request that they pass over.
  if (body === undefined || (request._body !== true && isDeepStrictEqual(body, {}))) {
    throw new Error(
      "Earlier middleware read the request's body, and left neither req.rawBody nor req.body. Mount webhookHandler before it.",
    );
  }
  if (body instanceof Uint8Array) return { form: "inflated", source: body };
  return typeof body === "string"
    ? { form: "decoded", source: Buffer.from(body) }
    : { form: "rebuilt", source: Buffer.from(JSON.stringify(body)) };
}

export function sendReply(response: ServerResponse, { status, headers, body }: Reply): void {
  // Timeout middleware may have answered already.
  if (response.headersSent) return;
  // The rest of a refused body is thrown away, so that its sender gets to read the answer.
  if (status !== 200) response.req.resume();
  response.statusCode = status;
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  response.end(body || undefined);
}
