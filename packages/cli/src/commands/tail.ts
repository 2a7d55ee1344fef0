import { setTimeout } from "node:timers/promises";
import type { DeliveryFilter, DeliverySummary } from "@querying-webhooks/core";
import { StoreUnavailableError } from "@querying-webhooks/core/internal";
import { Command } from "commander";
import { interruptSignal } from "../interrupt.ts";
import { withInbox } from "../open-inbox.ts";
import { addKindOptions, type FilterOptions, toFilter } from "../options/filter.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { kindCells, plural, trouble } from "../terminal/format.ts";
import { type Line, print, printNote, styled } from "../terminal/output.ts";
import { tableRow } from "../terminal/table.ts";
import { type Look, Watcher } from "../watcher.ts";

const LOOK_EVERY_MS = 200;
const AFTER_OUTAGE_MS = 3000;
/** Fixed, since the rows to come are not known: a time, a UUID, a state, a status and an engine. */
const WIDTHS = [9, 36, 9, 9, 10];

export const tail: Command = addKindOptions(new Command("tail"))
  .description("follow deliveries as they arrive and end")
  .addOption(jsonOption("print a line of JSON for each change"))
  .action((options: FilterOptions & JsonOption, command: Command) => {
    const signal = interruptSignal();
    const filter = toFilter(options);
    const report = async ({ changed, unnamed }: Look): Promise<void> => {
      const wanted = changed.filter((delivery) => matches(delivery, filter));
      await print(wanted.map((delivery) => (options.json ? JSON.stringify(delivery) : toRow(delivery))));
      if (unnamed > 0) printNote(`Also: ${plural(unnamed, "ending")} too far back in the inbox to name.`);
    };
    const rest = (ms: number): Promise<void> => setTimeout(ms, undefined, { signal }).catch(() => {});

    return withInbox(command, async (inbox) => {
      const watcher = new Watcher(inbox);
      await report(await watcher.look());
      printNote("Following deliveries. Press Ctrl-C to stop.");
      while (!signal.aborted) {
        await rest(LOOK_EVERY_MS);
        await watcher.look().then(report, (error) => {
          if (!(error instanceof StoreUnavailableError)) throw error;
          printNote(`${error.message} Trying again.`);
          return rest(AFTER_OUTAGE_MS);
        });
      }
    });
  });

function matches(delivery: DeliverySummary, filter: DeliveryFilter): boolean {
  const fields = ["state", "status", "taskType", "batchId"] as const;
  return fields.every((field) => filter[field] === undefined || filter[field] === delivery[field]);
}

function toRow(delivery: DeliverySummary): Line {
  const time = styled("dim", `${new Date().toISOString().slice(11, 19)}Z`);
  return tableRow([time, ...kindCells(delivery), trouble(delivery)], WIDTHS);
}
