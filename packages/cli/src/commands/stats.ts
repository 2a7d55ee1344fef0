import type { Stats } from "@querying-webhooks/core";
import { STATES } from "@querying-webhooks/core/internal";
import { Command } from "commander";
import { concernsIn } from "../doctor/concerns.ts";
import { findingLines } from "../doctor/finding.ts";
import { withInbox } from "../open-inbox.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { inState, moment, number } from "../terminal/format.ts";
import { type Line, print, printJson } from "../terminal/output.ts";
import { facts, section } from "../terminal/table.ts";

export const stats: Command = new Command("stats")
  .description("counts, credits, and the age of the backlog")
  .addOption(jsonOption("print what inbox.stats() returns"))
  .action(({ json }: JsonOption, command: Command) =>
    withInbox(command, async (inbox) => {
      const current = await inbox.stats();
      await (json ? printJson(current) : print(describe(current)));
    }),
  );

function describe(current: Stats): Line[] {
  const { counts, lastWebhookAt, oldestPendingAt } = current;
  const credits = Object.entries(current.creditsByTaskType).sort(([, a], [, b]) => b - a);
  return [
    ...facts([
      ["Last webhook", lastWebhookAt ? moment(lastWebhookAt) : "never"],
      ["Oldest waiting", oldestPendingAt ? moment(oldestPendingAt) : "none"],
      ["Open tasks", `${number(current.openTasks)} (${number(current.unsentTasks)} unsent)`],
      ["Recovered by polling", number(current.recoveredByPoll)],
      ["Redeliveries", number(current.redeliveries)],
    ]),
    ...section(
      "Deliveries",
      facts(STATES.map((state) => [state, counts[state] > 0 ? inState(state, number(counts[state])) : "0"])),
    ),
    ...section(
      `Credits charged: ${number(current.creditsCharged)}`,
      facts(credits.map(([taskType, amount]) => [taskType || "(no type)", number(amount)])),
    ),
    ...section("Needs attention", concernsIn(current).flatMap(findingLines)),
  ];
}
