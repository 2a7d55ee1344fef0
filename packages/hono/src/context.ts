import { IncomingMessage } from "node:http";
import { setImmediate } from "node:timers/promises";
import { type Body, type Incoming, webBody } from "@querying-webhooks/core/internal";
import type { Context } from "hono";
import { routePath } from "hono/route";

type WaitUntil = (work: Promise<unknown>) => void;

const VERCEL_CONTEXT = Symbol.for("@vercel/request-context");

export function fromContext(c: Context): Incoming {
  return {
    method: c.req.method,
    target: c.req.path,
    isAtMountPoint: () => segmentsIn(c.req.path) === segmentsIn(routePattern(c)) - 1,
    header: (name) => c.req.header(name),
    describe: () => ({ headers: c.req.raw.headers, url: c.req.url }),
    body: () => bodyOf(c),
  };
}

/** The mount point and our `*`. Hono 5 has only the helper, which throws in a CommonJS app on Hono 4. */
function routePattern(c: Context): string {
  return (c.req as { routePath?: string }).routePath ?? routePath(c);
}

function segmentsIn(path: string): number {
  return path.split("/").filter(Boolean).length;
}

async function bodyOf(c: Context): Promise<Body> {
  // On Node, the server's own stream is several times cheaper than the Web stream that would wrap it.
  const incoming: unknown = c.env?.incoming;
  if (incoming instanceof IncomingMessage) {
    // If middleware such as `bodyLimit` has touched the Web stream, that takes over this one a moment later.
    await setImmediate();
    if (incoming.readableFlowing === null && !incoming.readableDidRead) return { form: "sent", source: incoming };
  }
  // Hono keeps a body that middleware has read through `c.req`.
  return c.req.raw.bodyUsed ? { form: "sent", source: new Uint8Array(await c.req.arrayBuffer()) } : webBody(c.req.raw);
}

/** The platform's way to keep a function alive after its response, if it has one. */
export function waitUntilOf(c: Context): WaitUntil | undefined {
  const platform: { waitUntil?: WaitUntil } | undefined =
    executionContext(c) ?? Reflect.get(globalThis, VERCEL_CONTEXT)?.get?.() ?? c.env?.context;
  return platform?.waitUntil?.bind(platform);
}

function executionContext(c: Context): Context["executionCtx"] | undefined {
  try {
    return c.executionCtx;
  } catch {
    // Hono's getter throws where there is none.
    return undefined;
  }
}
