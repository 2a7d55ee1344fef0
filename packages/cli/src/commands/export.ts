import { Command, Option } from "commander";
import { CSV_HEADER, toCsvRow } from "../csv.ts";
import { withInbox } from "../open-inbox.ts";
import { addFilterOptions, type FilterOptions, toFilter } from "../options/filter.ts";
import { jsonOption } from "../options/shared.ts";
import { deliveries } from "../terminal/format.ts";
import { print, printVerbatim } from "../terminal/output.ts";
import { withProgress } from "../terminal/progress.ts";

export const exportAll: Command = addFilterOptions(new Command("export"))
  .description("stream deliveries as JSON Lines or CSV")
  .addOption(new Option("--format <format>", "what to write").choices(["jsonl", "csv"]).default("jsonl"))
  .addOption(jsonOption("the same as --format jsonl").conflicts("format"))
  .action((options: FilterOptions & { format: "jsonl" | "csv" }, command: Command) =>
    withInbox(command, (inbox) =>
      withProgress("Exporting", async (relabel) => {
        const isCsv = options.format === "csv";
        if (isCsv) await printVerbatim(CSV_HEADER);
        let count = 0;
        for await (const delivery of inbox.export(toFilter(options))) {
          await (isCsv ? printVerbatim(toCsvRow(delivery)) : print(JSON.stringify(delivery)));
          relabel(`Exported ${deliveries(++count)}`);
        }
      }),
    ),
  );
