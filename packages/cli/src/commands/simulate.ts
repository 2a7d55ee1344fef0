import { setTimeout } from "node:timers/promises";
import { type SimulatedProvider, type StartProviderOptions, startProvider } from "@querying-webhooks/testing";
import { Command, Option } from "commander";
import { interruptSignal } from "../interrupt.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { parseRate, wholeNumberParser } from "../options/values.ts";
import { plural } from "../terminal/format.ts";
import { print, printNote } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";

const REFRESH_MS = 500;
const parseCount = wholeNumberParser(0, 1_000_000);

export const simulate: Command = new Command("simulate")
  .summary("run a stand-in for the provider, for free")
  .description("Run the provider simulator on 127.0.0.1 until Ctrl-C. It takes any API key, and makes up its answers.")
  .option("--port <port>", "where to listen, or 0 for any free port", wholeNumberParser(0, 65_535), 4010)
  .option("--task-ms <ms>", "about how long a task takes", parseCount, 1000)
  .option("--fail-rate <rate>", "the share of tasks that fail, from 0 to 1", parseRate)
  .option("--drop-rate <rate>", "the share of webhooks that are never sent", parseRate)
  .option("--repeat-rate <rate>", "the share of webhooks that are sent twice", parseRate)
  .option("--outage-rate <rate>", "the share of requests that get 503", parseRate)
  .option("--concurrency-limit <count>", "how many tasks may be open before a 429", parseCount)
  .option("--credits <count>", "the account's balance", parseCount)
  .option("--seed <number>", "the same seed gives the same faults", wholeNumberParser(0, Number.MAX_SAFE_INTEGER))
  .addOption(new Option("--dialect <name>", "whose replies to give").choices(["querying", "cloro"]))
  .addOption(jsonOption("print its address as a line of JSON"))
  .action(async ({ json, ...options }: StartProviderOptions & JsonOption) => {
    const signal = interruptSignal();
    const provider = await startProvider(options).catch((error) => {
      if (error.code !== "EADDRINUSE") throw error;
      throw new Error(`Port ${options.port} is in use. Choose another with --port.`);
    });
    const { url, apiKey } = provider;
    await print(
      json
        ? JSON.stringify({ url, apiKey })
        : [`The simulator is at ${url}`, `Give the app: provider: { apiKey: "${apiKey}", baseUrl: "${url}" }`],
    );
    printNote("Press Ctrl-C to stop.");

    await withProgress("", async (relabel) => {
      while (!signal.aborted) {
        relabel(tally(provider));
        await setTimeout(REFRESH_MS, undefined, { signal }).catch(() => {});
      }
    });
    await provider.close();
    printNote(`Stopped after ${tally(provider)}.`);
  });

function tally({ tasks, requests, creditsCharged }: SimulatedProvider): string {
  return `${plural(tasks.length, "task")}, ${plural(requests.polls, "poll")} and ${plural(creditsCharged, "credit")}`;
}
