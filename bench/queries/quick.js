import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { flags } from "../flags.js";
import { DASHBOARD_PATH, MOUNT_PATH, SECRET } from "../server/route.js";
import { startServer } from "../server/start.js";
import { BENCH_FOLDER } from "../support/programs.js";
import { median } from "../support/statistics.js";
import { commands, methods, views } from "./catalog.js";
import { DEAD } from "./stocked-store.js";

const CLI = join(BENCH_FOLDER, "..", "dist", "cli.js");

/** Times each method, view and command, on a server that has just started. Resolves with a row for each. */
export async function timeQuickQueries(stock) {
  const server = await startServer({ name: `queries ${stock.store}`, database: stock.database, dashboard: true });
  const env = { ...process.env, QUERYING_WEBHOOKS_DB: stock.database, QUERYING_WEBHOOKS_SECRET: SECRET };
  const groups = {
    Inbox: [(round) => methods(stock, round % DEAD), async (...call) => (await server.call("time", ...call)).ms],
    Dashboard: [() => views(stock), timed((query) => view(new URL(DASHBOARD_PATH + query, server.url)))],
    Command: [
      () => commands(stock, new URL(MOUNT_PATH, server.url).href),
      timed((...args) => promisify(execFile)(process.execPath, [CLI, ...args], { env })),
    ],
  };

  const rows = [];
  for (const [group, [queries, time]] of Object.entries(groups)) {
    console.error(`${server.name}: ${group}`);
    for (const [index, [label, targetMs]] of queries(0).entries()) {
      const samples = [];
      for (let round = 0; round < flags.rounds; round++) {
        samples.push(await time(...queries(round)[index].slice(2)));
        // A replay leaves work, which would slow the next query.
        await server.call("drain", 0);
      }
      rows.push({ group, label, targetMs, medianMs: median(samples), slowestMs: Math.max(...samples) });
    }
  }
  await server.stop();
  return rows;
}

function timed(work) {
  return async (...args) => {
    const start = performance.now();
    await work(...args);
    return performance.now() - start;
  };
}

async function view(url) {
  const response = await fetch(url, { headers: { authorization: `Basic ${btoa(`bench:${SECRET}`)}` } });
  const text = await response.text();
  if (!response.ok) throw new Error(`The dashboard answered ${response.status} to ${url}: ${text}`);
}
