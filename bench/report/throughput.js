import { writeFileSync } from "node:fs";
import { CONTENDERS } from "../contenders/catalog.js";
import { chart } from "./chart.js";
import { FRAMEWORK_LABELS, STORE_LABELS } from "./labels.js";
import { atLeast, percent, printTable, times, whole } from "./table.js";

const TITLE = "Deliveries stored and processed per second";
const CHART_FILE = new URL("../../docs/performance.svg", import.meta.url);

/** A result is `{ scenario, framework, rates }`, with a rate for each contender that ran. */
export function printComparisons(results) {
  for (const [store, label] of Object.entries(STORE_LABELS)) {
    const ofStore = results.filter(({ scenario }) => scenario.store === store);
    const names = Object.keys(CONTENDERS).filter((name) => ofStore.some(({ rates }) => name in rates));
    const rows = ofStore.map(({ scenario, framework, rates }) => [
      scenario.label,
      FRAMEWORK_LABELS[framework],
      ...names.map((name) => whole(rates[name])),
      times(leadOf(rates)),
      percent(rates.inbox / ceilingOf(results, scenario, framework)),
      atLeast(leadOf(rates), scenario.target, times),
      scenario.aim,
    ]);
    const labels = names.map((name) => CONTENDERS[name].label);
    const header = ["Work", "Framework", ...labels, "To best peer", "Of ceiling", "Target", "Aim"];
    printTable(`${TITLE}, on ${label}`, header, rows);
  }
}

export function printPaths(results, stored) {
  const labelOf = (name) =>
    ({ inbox: "Empty store, `concurrency: 50`", full: `${whole(stored)} already stored` })[name] ??
    CONTENDERS[name].label;
  const rows = results.flatMap(({ framework, rates }) =>
    Object.entries(rates).map(([name, rate]) => [
      labelOf(name),
      FRAMEWORK_LABELS[framework],
      whole(rate),
      percent(rate / rates.inbox),
      name === "full" ? atLeast(rate / rates.inbox, 0.8, percent) : undefined,
    ]),
  );
  printTable("Other paths, at 20 KB on SQLite", ["Path", "Framework", "Per second", "Of the first", "Target"], rows);
}

export function writeChart(results) {
  const panels = results.map(({ scenario, framework, rates }) => ({
    title: `${scenario.label} · ${STORE_LABELS[scenario.store]} · ${FRAMEWORK_LABELS[framework]}`,
    lead: leadOf(rates),
    bars: Object.entries(rates)
      .filter(([name]) => name !== "ceiling")
      .map(([name, value]) => ({ label: CONTENDERS[name].label, value, isOurs: name === "inbox" })),
  }));
  writeFileSync(CHART_FILE, chart(`${TITLE}, and the ratio to the best peer`, panels, 2));
}

function leadOf(rates) {
  const peers = Object.keys(rates).filter((name) => CONTENDERS[name].isPeer);
  return peers.length > 0 ? rates.inbox / Math.max(...peers.map((name) => rates[name])) : undefined;
}

/** The ceiling touches no disk, so one measurement serves every scenario of its size. */
function ceilingOf(results, { bytes }, framework) {
  return results.find((other) => other.framework === framework && other.scenario.bytes === bytes && other.rates.ceiling)
    ?.rates.ceiling;
}
