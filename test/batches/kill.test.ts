import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startProvider } from "querying-webhooks/testing";
import { inject, test } from "vitest";
import { postgresPlace, sqlitePlace } from "../support/places.ts";
import { freePort, startPostgres } from "../support/postgres-server.ts";

const HOST = fileURLToPath(new URL("host.js", import.meta.url));
const TOTAL = 2000;
/** The host asks for every hundredth task in a country that is not offered. */
const REJECTED = TOTAL / 100;
const PATIENCE = { timeout: 120_000, interval: 50 };
const TIMEOUT = { timeout: 240_000 };

/** Runs the batch with a kill after every 300 tasks, and `halfWay` in the middle. */
async function survive({ expect, onTestFinished }, place, hostCount, halfWay = async () => {}) {
  const provider = await startProvider({ dropRate: 0.2, repeatRate: 0.25, cutRate: 0.03, reorderRate: 0.1 });
  const tables = { results: place.table("results"), digests: place.table("digests") };
  await place.query(`CREATE TABLE ${tables.results} (position INTEGER, task_id TEXT)`);
  await place.query(`CREATE TABLE ${tables.digests} (batch TEXT)`);

  const crashes = [];
  const start = (port) => {
    const settings = { port, tables, total: TOTAL, provider: { apiKey: provider.apiKey, baseUrl: provider.url } };
    const child = spawn(process.execPath, [HOST, JSON.stringify(settings)], { env: place.env, stdio: "pipe" });
    let output = "";
    child.stderr.on("data", (text) => {
      output += text;
    });
    child.on("exit", (code, signal) => signal === "SIGKILL" || crashes.push({ code, output }));
    return { port, child, exited: once(child, "exit") };
  };
  const kill = ({ child, exited }) => {
    child.kill("SIGKILL");
    return exited;
  };
  const hosts = [];
  onTestFinished(() => Promise.all([...hosts.map(kill), provider.close()]));
  while (hosts.length < hostCount) hosts.push(start(await freePort()));

  for (let round = 1; round <= 6; round++) {
    await expect.poll(() => provider.tasks.length, PATIENCE).toBeGreaterThan(round * 300);
    const victim = round % hostCount;
    await kill(hosts[victim]);
    hosts[victim] = start(hosts[victim].port);
    if (round === 3) await halfWay();
  }
  const digests = () => place.query(`SELECT batch FROM ${tables.digests}`);
  await expect.poll(digests, { ...PATIENCE, interval: 500 }).not.toEqual([]);
  await Promise.all(hosts.map(kill));

  expect(crashes).toEqual([]);
  expect(provider.requests.cut).toBeGreaterThan(0);
  expect(provider.tasks.filter((task) => task.webhookAttempts === 0).length).toBeGreaterThan(TOTAL / 6);
  const paidFor = provider.tasks.filter((task) => task.creditsCharged > 0);
  expect(paidFor).toHaveLength(TOTAL - REJECTED);

  const idAt = new Map(paidFor.map(({ id, payload }) => [Number(payload.prompt), id]));
  expect(await place.query(`SELECT * FROM ${tables.results} ORDER BY position`)).toEqual(
    Array.from({ length: TOTAL }, (_, position) => ({
      position,
      task_id: position % 100 === 99 ? expect.stringMatching(/^rejected:/) : idAt.get(position),
    })),
  );
  expect((await digests()).map(({ batch }) => JSON.parse(batch))).toMatchObject([
    { total: TOTAL, open: 0, completed: TOTAL - REJECTED, rejected: REJECTED },
  ]);
}

test.concurrent("2,000 tasks are each paid for and recorded once, through kills", TIMEOUT, async (context) => {
  const place = sqlitePlace();
  context.onTestFinished(() => place.remove());
  await survive(context, place, 1);
});

test
  .skipIf(!inject("postgresUrl"))
  .concurrent("so are they on three hosts, through a crash of Postgres", TIMEOUT, async (context) => {
    const postgres = await startPostgres();
    context.onTestFinished(() => postgres.remove());
    await survive(context, postgresPlace(postgres.url), 3, async () => {
      await postgres.crash();
      await setTimeout(500);
      await postgres.start();
    });
  });
