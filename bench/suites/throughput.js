import { prepareContenders, RIVALS, startContenders } from "../contenders/catalog.js";
import { chosen, chosenFrameworks, flags, scaled } from "../flags.js";
import { KB } from "../load/bodies.js";
import { fill, processedPerSecond } from "../load/processed.js";
import { trackTasks } from "../load/tasks.js";
import { whole } from "../report/table.js";
import { printComparisons, printPaths, writeChart } from "../report/throughput.js";
import { startServer } from "../server/start.js";
import { newDatabase } from "../support/databases.js";
import { slowDisk } from "../support/disk.js";
import { scoped } from "../support/scope.js";
import { interleaved } from "../support/statistics.js";

const onSqlite = { store: "sqlite", bytes: 20 * KB, contenders: [...RIVALS.sqlite, "ceiling"] };
const onPostgres = { store: "postgres", contenders: RIVALS.postgres, target: 2, aim: "3×" };

const SCENARIOS = {
  "1kb": { ...onSqlite, label: "1 KB", bytes: KB, target: 1.5, aim: "80% of ceiling" },
  "20kb": { ...onSqlite, label: "20 KB", target: 2.5, aim: "3×" },
  "500kb": { ...onSqlite, label: "500 KB", bytes: 500 * KB, connections: 16, target: 2.5, aim: "3×" },
  "slow-disk": {
    ...onSqlite,
    label: "20 KB, fsync +2 ms",
    fsyncMs: 2,
    contenders: RIVALS.sqlite,
    target: 4,
    aim: "6×",
  },
  "postgres-1kb": { ...onPostgres, label: "1 KB", bytes: KB },
  "postgres-20kb": { ...onPostgres, label: "20 KB", bytes: 20 * KB },
  paths: { ...onSqlite, isOursAlone: true, contenders: ["inbox", "defaults", "tracked", "write", "full"] },
};

const STORED = scaled(1_000_000);
/** More than a server can take. Should one ever take more, the run fails and says so. */
const TRACKED_PER_SECOND = 10_000;
const TRACKED_BATCH_SIZE = 2000;

export async function run() {
  const frameworks = chosenFrameworks();
  const scenarios = chosen("scenarios", Object.keys(SCENARIOS))
    .map((name) => ({ name, ...SCENARIOS[name] }))
    .map((scenario) => ({
      ...scenario,
      contenders: prepareContenders(scenario.contenders, scenario.store),
      env: scenario.fsyncMs && slowDisk(scenario.fsyncMs),
    }))
    .filter(({ contenders }) => contenders.length > 0);

  const results = [];
  for (const scenario of scenarios) {
    const databases = scenario.contenders.includes("full") ? { full: await fullDatabase() } : {};
    for (const framework of frameworks) {
      results.push({ scenario, framework, rates: await scoped(() => compare(scenario, framework, databases)) });
    }
  }

  const comparisons = results.filter(({ scenario }) => !scenario.isOursAlone);
  const paths = results.filter(({ scenario }) => scenario.isOursAlone);
  printComparisons(comparisons);
  printPaths(paths, STORED);
  if (flags.chart) writeChart(comparisons);
}

/** The servers stay up from the warm-up to the last round, and only one is under load at a time. */
async function compare({ name, store, env, contenders, bytes, connections }, framework, databases) {
  const servers = await startContenders(contenders, { title: name, store, framework, env, databases });
  const measure = async (server, seconds) => {
    const { keys } = await trackTasks(server, server.tracked ? TRACKED_PER_SECOND * seconds : 0, TRACKED_BATCH_SIZE);
    return processedPerSecond(server, { bytes, connections, seconds, keys });
  };

  if (flags.warmUpSeconds > 0) for (const server of servers) await measure(server, flags.warmUpSeconds);
  const medians = await interleaved(servers, async (server) => {
    const rate = await measure(server, flags.seconds ?? 3);
    console.error(`${server.name}: ${whole(rate)}/s`);
    return { rate };
  });
  return Object.fromEntries(contenders.map((contender, index) => [contender, medians[index].rate]));
}

async function fullDatabase() {
  const database = await newDatabase("sqlite");
  const server = await startServer({ name: "fill", database, concurrency: 1000 });
  await fill(server, { bytes: KB / 2, count: STORED });
  await server.stop();
  return database;
}
