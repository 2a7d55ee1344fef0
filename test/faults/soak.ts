// The long run of the kill ledger: npm run soak -- [--kills 1000] [--seed N]
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { sqlitePlace } from "../support/places.ts";
import { runLedger } from "./ledger.ts";

const { values } = parseArgs({
  options: { kills: { type: "string", default: "1000" }, seed: { type: "string", default: `${randomInt(1e6)}` } },
});
const [kills, seed] = ["kills", "seed"].map((name) => {
  if (!/^\d+$/.test(values[name])) throw new Error(`--${name} takes a whole number, not "${values[name]}".`);
  return Number(values[name]);
});

const place = sqlitePlace();
const startedAt = performance.now();
const elapsed = () => `${Math.round((performance.now() - startedAt) / 1000)} s`;
const afterKill = (count) => count % 50 === 0 && console.log(`${count} kills after ${elapsed()}`);

console.log(`Killing two hosts on one SQLite file ${kills} times, with --seed ${seed}.`);
const { faults, ...result } = await runLedger({ place, hostCount: 2, kills, seed, afterKill });

console.log(`
Seed ${seed}, ${elapsed()}
${result.kills} kills and ${result.pauses} pauses, ${result.longPauses} of them longer than a lease
${result.acknowledged} deliveries acknowledged and ${result.stored} stored
${result.unanswered} sends unanswered and ${result.refused} refused
${result.interrupted} deliveries interrupted, with at most ${result.mostAttempts} attempts for one`);
for (const [name, found] of Object.entries(faults)) console.log(`${name}: ${found.length}`, ...found.slice(0, 10));

if (Object.values(faults).some((found) => found.length > 0)) {
  console.log(`FAILED. The database is kept at ${place.path}`);
  process.exitCode = 1;
} else {
  console.log("Passed: each acknowledged delivery has exactly one row, and integrity_check is ok.");
  await place.remove();
}
