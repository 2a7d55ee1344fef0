import { chosenStores, scaled } from "../flags.js";
import { PACE_PER_SECOND } from "../load/paced.js";
import { timeLongJobs } from "../queries/long.js";
import { timeQuickQueries } from "../queries/quick.js";
import { stockedStore } from "../queries/stocked-store.js";
import { STORE_LABELS } from "../report/labels.js";
import { atMost, megabytes, milliseconds, printTable, whole } from "../report/table.js";
import { scoped } from "../support/scope.js";

const SMALL = { total: 1000, large: 20 };
const LARGE = { total: Math.max(SMALL.total, scaled(1_000_000)), large: scaled(20_000) };

export async function run() {
  for (const store of chosenStores()) {
    const small = await scoped(async () => timeQuickQueries(await stockedStore(store, SMALL)));
    await scoped(async () => {
      const stock = await stockedStore(store, LARGE);
      const title = `${STORE_LABELS[store]}, with ${whole(LARGE.total)} deliveries, ${whole(LARGE.large)} of them 20 KB`;
      printQuick(`Queries on ${title}`, small, await timeQuickQueries(stock));
      printLong(`Long jobs on ${title}, and ${PACE_PER_SECOND} more a second`, await timeLongJobs(stock));
    });
  }
}

function printQuick(title, small, large) {
  const rows = large.map(({ group, label, targetMs, medianMs, slowestMs }, index) => [
    group,
    label,
    milliseconds(small[index].medianMs),
    milliseconds(medianMs),
    milliseconds(slowestMs),
    atMost(medianMs, targetMs, milliseconds),
  ]);
  printTable(title, ["Through", "Query", `With only ${whole(SMALL.total)}`, "Median", "Slowest", "Target"], rows);
}

function printLong(title, jobs) {
  const rows = jobs.map(({ label, ms, answerP99, slowestAnswer, addedMb }) => [
    label,
    milliseconds(ms),
    milliseconds(answerP99),
    milliseconds(slowestAnswer),
    megabytes(addedMb),
  ]);
  printTable(title, ["Job", "Time", "To the 200, p99", "Slowest 200", "Memory added"], rows);
  console.log(
    "\nTarget: a search, an export or a backup holds up no 200, and its memory does not grow with the store.",
  );
}
