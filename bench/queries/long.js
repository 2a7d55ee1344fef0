import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { flags } from "../flags.js";
import { KB } from "../load/bodies.js";
import { pace } from "../load/paced.js";
import { startServer } from "../server/start.js";
import { scoped, temporaryFolder } from "../support/scope.js";
import { percentile } from "../support/statistics.js";
import { ABSENT_TEXT } from "./catalog.js";

/** Runs each long job while deliveries keep coming. Resolves with a row for each. */
export async function timeLongJobs(stock) {
  const since = stock.largeSince;
  const jobs = {
    "Nothing, for comparison": () => setTimeout(2000),
    "search: every 20 KB payload": (server) => server.call("time", "list", { search: ABSENT_TEXT, since }),
    "search: everything": (server) => server.call("time", "list", { search: ABSENT_TEXT }),
    "export: everything": async (server) => {
      const count = await server.call("exportAll");
      if (count < stock.total) throw new Error(`export gave ${count} of ${stock.total} deliveries.`);
    },
    ...(stock.store === "sqlite" && {
      backup: (server) => server.call("time", "backup", join(temporaryFolder(), "copy.db")),
    }),
    "replay: the large batch": (server) => server.call("time", "replay", { state: "done", batchId: stock.largeBatch }),
  };
  const rows = [];
  for (const [label, job] of Object.entries(jobs)) {
    rows.push({ label, ...(await scoped(() => besideTraffic(stock, label, job))) });
  }
  return rows;
}

/** In a new process, so that memory which an earlier job freed cannot hide what this one takes. */
async function besideTraffic({ store, database }, label, job) {
  const server = await startServer({ name: `queries ${store} ${label}`, database });
  console.error(server.name);
  await pace(server, { bytes: KB, during: () => setTimeout(flags.warmUpSeconds * 1000) });
  await server.call("startMemory");
  let ms;
  const during = async () => {
    const start = performance.now();
    await job(server);
    ms = performance.now() - start;
  };
  const answers = await pace(server, { bytes: KB, during });
  const { startMb, peakMb } = await server.call("stopMemory");
  return {
    ms,
    answerP99: percentile(answers, 99),
    slowestAnswer: percentile(answers, 100),
    addedMb: peakMb - startMb,
  };
}
