import type { Page } from "@querying-webhooks/core";
import { type Command, Option } from "commander";
import { type Line, print, printJson, printNote } from "../terminal/output.ts";
import { parseCursor, wholeNumberParser } from "./values.ts";

export interface JsonOption {
  json?: boolean;
}

export interface PagingOptions extends JsonOption {
  limit: number;
  cursor?: string;
}

export function jsonOption(description = "print JSON"): Option {
  return new Option("--json", description);
}

export function addPagingOptions(command: Command): Command {
  return command
    .option("--limit <count>", "how many to print", wholeNumberParser(1, 100_000), 50)
    .option("--cursor <cursor>", "go on from where an earlier page ended", parseCursor)
    .addOption(jsonOption());
}

/** Only the rows go to stdout, so that they can be piped. */
export async function printPage<Item>(
  page: Page<Item>,
  { json }: JsonOption,
  toLines: (items: Item[]) => Line[],
  whenEmpty: string,
): Promise<void> {
  if (json) return printJson(page);
  if (page.items.length === 0) return printNote(whenEmpty);
  await print(toLines(page.items));
  if (page.nextCursor) printNote(`There are more. To go on, add: --cursor ${shellWord(page.nextCursor)}`);
}

function shellWord(text: string): string {
  return /^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
