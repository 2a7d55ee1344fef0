import { parseArgs } from "node:util";

export const SUITES = ["throughput", "latency", "memory", "drain", "batches", "queries", "idle"];

export const USAGE = `npm run bench -- [suite...] [flags]

Suites: ${SUITES.join(", ")}. The default is throughput.
Tables go to stdout as Markdown, and progress to stderr. Lists take commas.

  --scenarios   1kb, 20kb, 500kb, slow-disk, postgres-1kb, postgres-20kb, paths
  --contenders  inbox, hand-written, bullmq, pg-boss, graphile-worker, ceiling; in paths: defaults, tracked, write, full
  --frameworks  express, hono (throughput and latency; the other suites use Express)
  --stores      sqlite, postgres (every suite but throughput, which has scenarios for that)
  --seconds     of each measurement (3 for throughput, 5 for latency, 10 for idle)
  --rounds      measurements behind each median (3)
  --warm-up     seconds of load before the first round (1)
  --scale       multiplies the size of each large store, backlog and batch (1)
  --node        a flag for the server, as in --node=--cpu-prof, which profiles each thread into bench/profiles/
  --postgres    a setting for Postgres, as in --postgres default_toast_compression=lz4
  --chart       writes the throughput to docs/performance.svg

Stores go in the temporary folder. If that is in memory, point TMPDIR at a disk.`;

const text = { type: "string" };
const repeated = { type: "string", multiple: true, default: [] };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scenarios: text,
    contenders: text,
    frameworks: text,
    stores: text,
    seconds: text,
    rounds: text,
    "warm-up": text,
    scale: text,
    node: repeated,
    postgres: repeated,
    chart: { type: "boolean" },
    help: { type: "boolean" },
  },
});

export const suiteNames = positionals.length > 0 ? positionals : ["throughput"];

export const flags = {
  seconds: number("seconds", (value) => Number.isInteger(value) && value > 0, "a whole number above 0"),
  rounds: number("rounds", (value) => Number.isInteger(value) && value > 0, "a whole number above 0") ?? 3,
  warmUpSeconds: number("warm-up", (value) => Number.isInteger(value) && value >= 0, "a whole number") ?? 1,
  scale: number("scale", (value) => value > 0, "a number above 0") ?? 1,
  node: values.node,
  postgres: Object.fromEntries(values.postgres.map((setting) => setting.split("="))),
  chart: values.chart,
  help: values.help,
};

/** The names that a list flag chooses from `known`: all of them, if it is not given. */
export function chosen(flag, known) {
  const names = values[flag]?.split(",") ?? known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${flag} takes ${known.join(", ")}; not "${unknown}".`);
  return known.filter((name) => names.includes(name));
}

export const chosenFrameworks = () => chosen("frameworks", ["express", "hono"]);
export const chosenStores = () => chosen("stores", ["sqlite", "postgres"]);
export const scaled = (count) => Math.ceil(count * flags.scale);

function number(flag, isValid, expected) {
  if (values[flag] === undefined) return undefined;
  if (isValid(Number(values[flag]))) return Number(values[flag]);
  throw new Error(`--${flag} must be ${expected}, not "${values[flag]}".`);
}
