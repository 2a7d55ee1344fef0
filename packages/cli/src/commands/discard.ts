import { createInterface } from "node:readline";
import type { DeliveryFilter, Inbox } from "@querying-webhooks/core";
import { DISCARDABLE } from "@querying-webhooks/core/internal";
import type { Command } from "commander";
import { mendingCommand } from "../mend.ts";
import { pagesOf } from "../pages.ts";
import { deliveries } from "../terminal/format.ts";
import { withProgress } from "../terminal/progress.ts";

export const discard: Command = mendingCommand({
  verb: "discard",
  states: DISCARDABLE,
  aftermath: "A redelivery runs no callback.",
  select: async (inbox, filter, command) => (command.opts().yes ? filter : confirm(inbox, filter)),
})
  .summary("give up on deliveries")
  .description(
    "Give up on deliveries for good. A filter means dead deliveries unless it names a state, and asks first.",
  )
  .option("-y, --yes", "do not ask");

/** Gives the ids that were counted, so that a delivery which dies during the question is not discarded unseen. */
async function confirm(inbox: Inbox, filter: DeliveryFilter): Promise<{ ids: number[] }> {
  if (!process.stdin.isTTY) {
    throw new Error("Discarding by filter asks first, and there is no terminal to ask on. To go ahead, add --yes.");
  }
  const ids = await withProgress("Counting", () => matchingIds(inbox, filter));
  if (ids.length === 0 || (await ask(`Discard ${deliveries(ids.length)} (${filter.state})? It cannot be undone.`))) {
    return { ids };
  }
  throw new Error("Nothing was discarded.");
}

async function matchingIds(inbox: Inbox, filter: DeliveryFilter): Promise<number[]> {
  const ids = [];
  for await (const items of pagesOf(inbox, filter)) ids.push(...items.map(({ id }) => id));
  return ids;
}

/** Ctrl-C and Ctrl-D end the lines, and so mean no. */
async function ask(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: `${question} [y/N] ` });
  lines.prompt();
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (value === undefined) process.stderr.write("\n");
  return /^y(es)?$/i.test(value?.trim() ?? "");
}
