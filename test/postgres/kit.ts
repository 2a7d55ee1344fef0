import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import pg from "pg";
import { createInbox } from "querying-webhooks";
import { postgresStore } from "querying-webhooks/postgres";
import { test as base, inject, vi } from "vitest";
import { postgresPlace } from "../support/places.ts";
import { recordingLogger, SECRET } from "../support/stores.ts";

// These tests mostly wait, for leases and timeouts.
vi.setConfig({ maxConcurrency: 16 });

export const HOST = join(import.meta.dirname, "host.js");
export const postgresUrl = inject("postgresUrl");
export const pgbouncerUrl = inject("pgbouncerUrl");

/** A fixture that makes things, and ends each of them when its own test does. That lets tests run side by side. */
function maker(make, end) {
  return async (use) => {
    const made = [];
    await use((...args) => made[made.push(make(...args)) - 1]);
    await Promise.all(made.map(async (thing) => end(await thing)));
  };
}

function inboxOn(store, options = {}) {
  const logger = recordingLogger();
  const inbox = createInbox({ database: postgresStore(store), secret: SECRET, logger, ...options });
  return Object.assign(inbox, { logged: logger.lines });
}

async function connectedClient(url) {
  const client = new pg.Client(url);
  await client.connect();
  return client;
}

/** Runs a program, and gathers what it prints. */
function startHost(env, ...args) {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, QUERYING_WEBHOOKS_SECRET: SECRET, ...env },
  });
  const host = { child, output: "", exited: once(child, "close") };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (host.output += text));
  return host;
}

/** Stands between a host and the server, on loopback. While `isSilent`, it takes connections and passes nothing on. */
async function startProxy(url) {
  const sockets = new Set();
  let stallText;
  const proxy = {
    isSilent: false,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    /** Drops the server's side of each connection. The host finds out only when it next writes. */
    forget() {
      for (const socket of sockets) socket.removeAllListeners("data").on("data", () => socket.resetAndDestroy());
    },
    /** Stops passing on what the connections that are open now send. New ones work. */
    mute() {
      for (const socket of sockets) socket.removeAllListeners("data");
    },
    /** Falls silent for good part of the way through the first message that holds `text`. */
    stallAt(text) {
      stallText = text;
    },
    close() {
      server.close();
      proxy.cut();
    },
  };
  const relay = (from, to) => {
    sockets.add(from);
    from.on("data", (bytes) => {
      if (proxy.isSilent) return;
      proxy.isSilent = stallText !== undefined && bytes.includes(stallText);
      to.write(proxy.isSilent ? bytes.subarray(0, bytes.indexOf(stallText)) : bytes);
    });
    from.on("error", () => {});
    from.on("close", () => sockets.delete(from) && !(stallText && proxy.isSilent) && to.destroy());
  };
  const server = createServer({ noDelay: true }, (host) => {
    const postgres = connect({ host: "127.0.0.1", port: new URL(url).port, noDelay: true });
    relay(host, postgres);
    relay(postgres, host);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(proxy, { url: withParts(url, { port: server.address().port }) });
}

export function withParts(url, parts) {
  return Object.assign(new URL(url), parts).href;
}

const MAKERS = {
  open: maker(inboxOn, (inbox) => inbox.close({ timeoutMs: 0 })),
  newClient: maker(connectedClient, (client) => client.end()),
  newPool: maker(
    (config) => new pg.Pool(config).on("error", () => {}),
    (pool) => void pool.end(),
  ),
  newHost: maker(startHost, ({ child }) => child.kill("SIGKILL")),
  newProxy: maker(startProxy, (proxy) => proxy.close()),
};

/** `test` with a new schema on the server at `url`: `store` is its options for `postgresStore`, and for `open`. */
export function testOn(url) {
  return base.extend({
    place: ({ task: _ }, use) => use(postgresPlace(url)),
    store: ({ place }, use) => use({ connectionString: url, schema: place.schema }),
    ...Object.fromEntries(Object.entries(MAKERS).map(([name, make]) => [name, ({ task: _ }, use) => make(use)])),
  });
}

export const test = testOn(postgresUrl);

export function stateOf(inbox, taskId) {
  return async () => (await inbox.get(taskId))?.state;
}

/** For an app that uses the default schema. */
export async function newDatabase(place, options = "") {
  await place.query(`CREATE DATABASE ${place.schema} ${options}`);
  return withParts(postgresUrl, { pathname: place.schema });
}
