import { once } from "node:events";
import { createServer } from "node:http";
import { createAdaptorServer } from "@hono/node-server";
import express5 from "express";
import express4 from "express4";
import { Hono } from "hono";
import { createInbox } from "querying-webhooks";
import { webhookHandler as expressHandler } from "querying-webhooks/express";
import { webhookHandler as honoHandler } from "querying-webhooks/hono";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { recordingLogger, SECRET } from "../support/stores.ts";

export const HOOK = `/hooks/${SECRET}`;
export const EXPRESS_VERSIONS = { "Express 4": express4, "Express 5": express5 };

// A transport gives `send(path, init)`, which takes what `fetch` takes, and `stop()`.

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return {
    port,
    send: (path, init) => fetch(`http://127.0.0.1:${port}${path}`, init),
    stop: () => server.close().closeAllConnections(),
  };
}

const inProcess = (handle) => ({
  send: async (path, init) => handle(new Request(`http://localhost${path}`, init)),
  stop() {},
});

export const serveNode = (listener) => listen(createServer(listener));

async function serveHono(app) {
  // The server replaces these two globals, and the other adapters should meet the real ones.
  const { Request, Response } = globalThis;
  const transport = await listen(createAdaptorServer(app));
  const stop = () => {
    transport.stop();
    Object.defineProperties(globalThis, { Request: { value: Request }, Response: { value: Response } });
  };
  return { ...transport, stop };
}

export const HONO_TRANSPORTS = {
  "Hono on Node": serveHono,
  "Hono's app.request": (app) => inProcess((request) => app.request(request)),
};

const onExpress = (express) => (inbox) => serveNode(express().use("/hooks", expressHandler(inbox)));
const onHono = (serve) => (inbox) => serve(new Hono().route("/hooks", honoHandler(inbox)));

const ADAPTERS = {
  ...Object.fromEntries(Object.entries(EXPRESS_VERSIONS).map(([name, express]) => [name, onExpress(express)])),
  "node:http": (inbox) => serveNode(expressHandler(inbox)),
  ...Object.fromEntries(Object.entries(HONO_TRANSPORTS).map(([name, serve]) => [name, onHono(serve)])),
  "inbox.fetch": (inbox) => inProcess(inbox.fetch),
};

/** An inbox that records its callbacks and its log, behind the transport that `mount` makes for it. */
async function createApp(mount, options) {
  const calls = [];
  const logger = recordingLogger();
  const inbox = createInbox({
    database: ":memory:",
    secret: SECRET,
    logger,
    onCompleted: (payload) => calls.push({ callback: "onCompleted", payload }),
    onFailed: (payload) => calls.push({ callback: "onFailed", payload }),
    ...options,
  });
  const { stop, ...transport } = await mount(inbox);
  return {
    ...transport,
    inbox,
    log: logger.lines,
    /** Posts a payload, or text, bytes or a stream as they are. A header of null is left out. */
    async post(body, { path = HOOK, headers = {}, signal } = {}) {
      const isRaw = body instanceof Uint8Array || body instanceof ReadableStream;
      const response = await transport.send(path, {
        method: "POST",
        headers: Object.entries({ "content-type": "application/json", ...headers }).filter(([, value]) => value),
        body: isRaw ? body : Buffer.from(typeof body === "string" ? body : JSON.stringify(body)),
        duplex: "half",
        signal,
      });
      return { status: response.status, headers: Object.fromEntries(response.headers), text: await response.text() };
    },
    /** The callbacks that have run since this was last asked. */
    async takeCalls() {
      await inbox.idle();
      return calls.splice(0);
    },
    async takePayloads() {
      return (await this.takeCalls()).map(({ payload }) => payload);
    },
    stored: async () => (await inbox.list({ limit: 2000 })).items,
    async stop() {
      stop();
      await inbox.close({ timeoutMs: 0 });
    },
  };
}

/** An app for one test. */
export async function startApp(mount, options = {}) {
  const app = await createApp(mount, options);
  onTestFinished(() => app.stop());
  return app;
}

/** An app for a whole suite, since starting an inbox costs more than most of these tests. */
export function sharedApp(mount, options = {}) {
  const app = {};
  beforeAll(async () => void Object.assign(app, await createApp(mount, options)));
  afterAll(() => app.stop());
  return app;
}

/** Declares a suite once for each adapter. `suite` is given its `mount`, for `startApp` or `sharedApp`. */
export function describeOnAdapters(title, suite) {
  for (const [name, mount] of Object.entries(ADAPTERS)) describe(`${title} (${name})`, () => suite(mount));
}

/** A body with no declared length, in pieces of this size. */
export function inChunks(bytes, size) {
  const count = Math.ceil(bytes.length / size);
  return ReadableStream.from(Array.from({ length: count }, (_, at) => bytes.subarray(at * size, (at + 1) * size)));
}

/** The expected answer to a request that is refused for this reason. */
export function refusal(status, reason) {
  return { status, text: expect.stringMatching(reason) };
}

export const TRY_AGAIN = { status: 503, headers: { "retry-after": expect.stringMatching(/^\d+$/) } };
