import { Command } from "commander";
import { withInbox } from "../open-inbox.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { plural } from "../terminal/format.ts";
import { print, printJson } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";

export const reconcile: Command = new Command("reconcile")
  .summary("poll the provider now for awaited results")
  .description("Poll the provider for each task that awaits a result. It needs QUERYING_API_KEY, and submits nothing.")
  .addOption(jsonOption())
  .action(({ json }: JsonOption, command: Command) => {
    const apiKey = process.env.QUERYING_API_KEY?.trim();
    return withInbox(
      command,
      async (inbox, { baseUrl }) => {
        if (!apiKey) throw new Error("reconcile needs the provider's API key. Set QUERYING_API_KEY.");
        if (!baseUrl) throw new Error("The app has never used a provider, so say where to poll with --base-url.");

        const outcome = await withProgress("Polling the provider", () => inbox.reconcile());
        const { polled, recovered, failed } = outcome;
        await (json
          ? printJson(outcome)
          : print(`Polled ${plural(polled, "task")}, and recovered ${plural(recovered, "result")}.`));
        if (failed > 0) throw new Error(`${plural(failed, "poll")} of ${baseUrl} failed.`);
      },
      apiKey,
    );
  });
