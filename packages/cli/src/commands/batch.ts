import type { Batch, BatchTask, TaskState } from "@querying-webhooks/core";
import { TASK_STATES } from "@querying-webhooks/core/internal";
import { Command, Option } from "commander";
import { withInbox } from "../open-inbox.ts";
import { addPagingOptions, type PagingOptions, printPage } from "../options/shared.ts";
import { parseText } from "../options/values.ts";
import { age, inState, moment, NONE, number } from "../terminal/format.ts";
import { jsonLines, type Line, print, printJson, type Span } from "../terminal/output.ts";
import { facts, section, table } from "../terminal/table.ts";

interface Options extends PagingOptions {
  tasks?: boolean;
  state?: TaskState;
}

const BAR_WIDTH = 12;

export const batch: Command = addPagingOptions(new Command("batch"))
  .description("batches and their progress, or one in full")
  .argument("[id]", "a batch's id", parseText)
  .option("--tasks", "print only the batch's tasks")
  .addOption(
    new Option("--state <state>", "print only its tasks in this state").choices(TASK_STATES).implies({ tasks: true }),
  )
  .action((batchId: string | undefined, options: Options, command: Command) =>
    withInbox(command, async (inbox) => {
      const { limit, cursor, state, tasks, json } = options;
      if (batchId === undefined) {
        if (tasks) throw new Error("--tasks and --state need a batch's id.");
        return printPage(await inbox.batches({ limit, cursor }), options, batchTable, "There are no batches.");
      }

      const found = await inbox.batch(batchId);
      if (!found) throw new Error(`There is no batch ${JSON.stringify(batchId)}. To list them, use batch with no id.`);
      if (!tasks && json) return printJson(found);
      if (!tasks) await print([...describe(found), ""]);
      await printPage(await inbox.tasks({ batchId, state, limit, cursor }), options, taskTable, "No task matches.");
    }),
  );

function batchTable(batches: Batch[]): Line[] {
  return table(
    ["BATCH", "STATE", "PROGRESS", "CREATED", "CREDITS", "TASKS"],
    batches.map((one) => [
      one.id,
      stateOf(one),
      progress(one),
      age(one.createdAt),
      number(one.creditsCharged),
      tally(one),
    ]),
  );
}

function describe(one: Batch): Line[] {
  return [
    ...facts([
      ["Batch", one.id],
      ["State", stateOf(one)],
      ["Progress", progress(one)],
      ["Tasks", tally(one)],
      ["Credits", number(one.creditsCharged)],
      ["Created", moment(one.createdAt)],
      one.settledAt ? ["Settled", moment(one.settledAt)] : ["Deadline", moment(one.deadlineAt)],
    ]),
    ...section("Context", one.context === undefined ? [] : jsonLines(one.context)),
  ];
}

function taskTable(tasks: BatchTask[]): Line[] {
  return table(
    ["TASK ID", "KEY", "STATE", "DETAIL"],
    tasks.map(({ taskId, idempotencyKey, state, waitingFor, reason }) => [
      taskId ?? NONE,
      idempotencyKey ?? NONE,
      inState(state),
      waitingFor ? `waiting for its ${waitingFor}` : [reason?.code, reason?.message].filter(Boolean).join(": "),
    ]),
  );
}

function stateOf({ settled }: Batch): Span {
  return settled ? inState("done", "settled") : inState("open");
}

function progress({ total, open }: Batch): string {
  const filled = open === 0 ? BAR_WIDTH : Math.floor((BAR_WIDTH * (total - open)) / total);
  return `${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${total - open}/${total}`;
}

function tally(one: Batch): string {
  return TASK_STATES.filter((state) => one[state] > 0)
    .map((state) => `${number(one[state])} ${state}`)
    .join(", ");
}
