import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { chosenStores, flags } from "../flags.js";
import { STORE_LABELS } from "../report/labels.js";
import { atMost, finePercent, milliseconds, printTable, whole } from "../report/table.js";
import { newDatabase } from "../support/databases.js";
import { BENCH_FOLDER } from "../support/programs.js";
import { scoped } from "../support/scope.js";
import { interleaved } from "../support/statistics.js";

const APP = join(BENCH_FOLDER, "server", "idle-app.js");
const WRITES = { sqlite: "Bytes written", postgres: "Transactions that wrote" };

export async function run() {
  const seconds = flags.seconds ?? 10;
  const rows = [];
  for (const store of chosenStores()) {
    const row = (work, value, show, target) =>
      rows.push([STORE_LABELS[store], work, show(value), atMost(value, target, show)]);
    await scoped(async () => {
      const database = await newDatabase(store);
      const first = await runApp(database);
      const [later] = await interleaved([database], runApp);
      const idle = await runApp(database, seconds);
      row("Import", later.importMs, milliseconds);
      row("Import and open", later.startUpMs, milliseconds, 100);
      row("Import, and open a new store", first.startUpMs, milliseconds, 100);
      row(`Share of a core over ${seconds} s`, idle.cpuShare, finePercent, 0.005);
      row(`${WRITES[store]} in ${seconds} s`, idle.writes, whole, 0);
    });
  }
  printTable("An idle inbox", ["Store", "Cost", "Measured", "Target"], rows);
}

async function runApp(...args) {
  const env = { ...process.env, NODE_ENV: "development" };
  const { stdout } = await promisify(execFile)(process.execPath, [...flags.node, APP, ...args], { env });
  return JSON.parse(stdout);
}
