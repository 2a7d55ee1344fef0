import type { DeliverySummary } from "@querying-webhooks/core";
import { Command } from "commander";
import { withInbox } from "../open-inbox.ts";
import { addFilterOptions, type FilterOptions, toFilter } from "../options/filter.ts";
import { addPagingOptions, type PagingOptions, printPage } from "../options/shared.ts";
import { age, kindCells, trouble } from "../terminal/format.ts";
import type { Line } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";
import { table } from "../terminal/table.ts";

export const list: Command = addPagingOptions(addFilterOptions(new Command("list")))
  .description("find deliveries, newest first")
  .action((options: FilterOptions & PagingOptions, command: Command) =>
    withInbox(command, async (inbox) => {
      const { limit, cursor } = options;
      const page = await withProgress("Searching", () => inbox.list({ ...toFilter(options), limit, cursor }));
      await printPage(page, options, toTable, "No delivery matches.");
    }),
  );

function toTable(items: DeliverySummary[]): Line[] {
  return table(
    ["TASK ID", "STATE", "STATUS", "TYPE", "RECEIVED", items.some(trouble) ? "ERROR" : ""],
    items.map((item) => [...kindCells(item), age(item.receivedAt), trouble(item)]),
  );
}
