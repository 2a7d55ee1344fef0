import { setTimeout } from "node:timers/promises";
import { CONTENDERS, prepareContenders, RIVALS, startContenders } from "../contenders/catalog.js";
import { chosenFrameworks, chosenStores, flags } from "../flags.js";
import { KB } from "../load/bodies.js";
import { PACE_PER_SECOND, pace } from "../load/paced.js";
import { processedPerSecond } from "../load/processed.js";
import { FRAMEWORK_LABELS, STORE_LABELS } from "../report/labels.js";
import { atMost, milliseconds, printTable } from "../report/table.js";
import { fsyncTimesMs } from "../support/disk.js";
import { scoped } from "../support/scope.js";
import { interleaved, median, percentile } from "../support/statistics.js";

const BYTES = 20 * KB;
const FULL_LOAD_SECONDS = 2;

export async function run() {
  const fsyncs = fsyncTimesMs();
  const fsyncMs = median(fsyncs);
  console.log(`\nAn fsync takes ${fsyncMs.toFixed(2)} ms here (p99: ${percentile(fsyncs, 99).toFixed(2)} ms).`);

  for (const store of chosenStores()) {
    const names = prepareContenders(RIVALS[store], store);
    if (names.length === 0) continue;
    for (const framework of chosenFrameworks()) {
      const medians = await scoped(async () => {
        const servers = await startContenders(names, { title: "latency", store, framework });
        const seconds = flags.warmUpSeconds;
        if (seconds > 0) for (const server of servers) await processedPerSecond(server, { bytes: BYTES, seconds });
        return interleaved(servers, async (server) => ({
          ...(await atSteadyPace(server)),
          ...(await underFullLoad(server)),
        }));
      });
      const figures = Object.fromEntries(names.map((name, index) => [name, medians[index]]));
      report(`Latency at 20 KB, on ${STORE_LABELS[store]} and ${FRAMEWORK_LABELS[framework]}`, figures, fsyncMs);
    }
  }
}

async function atSteadyPace(server) {
  console.error(server.name);
  const { callbacks } = await server.call("drain", 0);
  await server.call("startTimeline");
  const toAnswer = await pace(server, { bytes: BYTES, during: () => setTimeout((flags.seconds ?? 5) * 1000) });
  await server.call("drain", callbacks + toAnswer.length);
  const toCallback = await server.call("stopTimeline");
  return { answerP50: median(toAnswer), answerP99: percentile(toAnswer, 99), callbackP99: percentile(toCallback, 99) };
}

async function underFullLoad(server) {
  await server.call("startLoopDelay");
  const stopped = setTimeout(FULL_LOAD_SECONDS * 1000).then(() => server.call("stopLoopDelay"));
  const [loopP99] = await Promise.all([
    stopped,
    processedPerSecond(server, { bytes: BYTES, seconds: FULL_LOAD_SECONDS }),
  ]);
  return { loopP99 };
}

function report(title, figures, fsyncMs) {
  const names = Object.keys(figures);
  const peers = names.filter((name) => CONTENDERS[name].isPeer);
  const nearBestPeer = (figure) => Math.min(...peers.map((name) => figures[name][figure])) + 1 + fsyncMs;
  const row = (label, figure, target) => [
    label,
    ...names.map((name) => milliseconds(figures[name][figure])),
    atMost(figures.inbox?.[figure], target, milliseconds),
  ];
  printTable(
    title,
    ["", ...names.map((name) => CONTENDERS[name].label), "Target"],
    [
      row(`To the 200 at ${PACE_PER_SECOND}/s, median`, "answerP50"),
      row(`To the 200 at ${PACE_PER_SECOND}/s, p99`, "answerP99", nearBestPeer("answerP99")),
      row("From the 200 to the callback, p99", "callbackP99", nearBestPeer("callbackP99")),
      row("Event-loop delay under full load, p99", "loopP99", figures["hand-written"]?.loopP99 / 5),
    ],
  );
}
