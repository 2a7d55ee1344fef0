import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { completedDelivery } from "querying-webhooks/testing";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { pack } from "../install/project.ts";
import { freePort } from "../support/postgres-server.ts";
import { newPlace, SECRET } from "../support/stores.ts";

const CRON_SECRET = "cron-secret-for-tests";
const NEXT = "node_modules/next/dist/bin/next";
/** Nothing of the test runner's, such as NODE_ENV, reaches Next. */
const BARE_ENV = { PATH: process.env.PATH, HOME: process.env.HOME, NEXT_TELEMETRY_DISABLED: "1" };

const run = promisify(execFile);
const folder = mkdtempSync(join(tmpdir(), "qwh-next-"));
const app = join(folder, "app");

beforeAll(async () => {
  cpSync("examples/nextjs", app, { recursive: true });
  const { path: tarball } = await pack(join(folder, "package"));
  await run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", tarball], { cwd: app });
  // better-sqlite3 takes minutes to compile, and this checkout has done that already.
  rmSync(join(app, "node_modules/better-sqlite3"), { recursive: true });
  cpSync("node_modules/better-sqlite3", join(app, "node_modules/better-sqlite3"), { recursive: true });
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

async function start(env) {
  const port = await freePort();
  const server = spawn(process.execPath, [NEXT, "start", "-H", "127.0.0.1", "-p", port], {
    cwd: app,
    env: { ...BARE_ENV, ...env },
  });
  onTestFinished(() => server.kill("SIGKILL"));
  let output = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (output += text));
  const cron = (token) => fetch(`http://127.0.0.1:${port}/api/cron`, { headers: { authorization: `Bearer ${token}` } });
  const deliver = (payload, secret = SECRET) =>
    fetch(`http://127.0.0.1:${port}/api/webhooks/${secret}`, { method: "POST", body: JSON.stringify(payload) });
  await expect.poll(async () => (await cron("wrong")).status).toBe(401);
  return { cron, deliver, output: () => output };
}

/** Where the example's callback posts its results. It refuses the first. */
async function startFlakyService() {
  const results = [];
  const server = createServer(async (request, response) => {
    results.push(await json(request));
    response.writeHead(results.length === 1 ? 500 : 200).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return { results, url: `http://127.0.0.1:${server.address().port}` };
}

describe.each(["--turbopack", "--webpack"])("the Next.js example, built with %s", (bundler) => {
  test("builds with no settings and no warnings", async () => {
    rmSync(join(app, ".next"), { recursive: true, force: true });
    const { stdout, stderr } = await run(process.execPath, [NEXT, "build", bundler], { cwd: app, env: BARE_ENV });

    expect(stdout).toContain("/api/webhooks/[secret]");
    expect(stdout + stderr).not.toMatch(/warning|querying-webhooks\/dist/i);
  });

  const stores = {
    Postgres: async () => {
      const place = newPlace("Postgres");
      await place.query(`CREATE DATABASE ${place.schema}`);
      return { DATABASE_URL: new URL(place.schema, place.connectionString).href };
    },
    SQLite: async () => ({ QUERYING_WEBHOOKS_DB: newPlace("SQLite").path }),
  };
  for (const [store, settings] of Object.entries(stores)) {
    test.skipIf(store === "Postgres" && !inject("postgresUrl"))(
      `takes a delivery on ${store}, and its cron route retries the failed attempt`,
      async () => {
        const service = await startFlakyService();
        const env = { QUERYING_WEBHOOKS_SECRET: SECRET, CRON_SECRET, FORWARD_URL: service.url, ...(await settings()) };
        const { cron, deliver, output } = await start(env);
        const payload = completedDelivery({ task: { id: "task-1" }, response: { text: "An answer" } });
        const result = { taskId: "task-1", text: "An answer" };

        expect((await deliver(payload, "not-the-secret")).status).toBe(404);
        expect((await deliver(payload)).status, output()).toBe(200);
        await expect.poll(output).toContain("will be retried");
        expect(service.results).toEqual([result]);

        const tickAndLook = async () => ({
          ...(await (await cron(CRON_SECRET)).json()),
          posts: service.results.length,
        });
        await expect.poll(tickAndLook, { interval: 250 }).toMatchObject({ ran: 1, posts: 2 });
        expect((await deliver(payload)).status).toBe(200);
        expect(await (await cron(CRON_SECRET)).json()).toMatchObject({ ran: 0 });
        expect(service.results).toEqual([result, result]);
      },
    );
  }

  test("started with no settings, it lets nobody into the cron route and says what to set", async () => {
    const { cron, deliver, output } = await start({});

    expect((await cron(undefined)).status).toBe(401);
    expect((await deliver(completedDelivery())).status).toBe(500);
    await expect.poll(output).toContain("Set QUERYING_WEBHOOKS_SECRET");
  });
});
