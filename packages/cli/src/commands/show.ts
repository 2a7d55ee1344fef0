import type { AttemptError, Delivery } from "@querying-webhooks/core";
import { Command } from "commander";
import { requireDelivery, withInbox } from "../open-inbox.ts";
import { type JsonOption, jsonOption } from "../options/shared.ts";
import { parseText } from "../options/values.ts";
import { inState, moment, number } from "../terminal/format.ts";
import { jsonLines, type Line, line, print, printJson, styled } from "../terminal/output.ts";
import { facts, section } from "../terminal/table.ts";

export const show: Command = new Command("show")
  .description("one delivery: its attempts, context and payload")
  .argument("<id>", "a task id", parseText)
  .addOption(jsonOption("print what inbox.get() returns"))
  .action((taskId: string, { json }: JsonOption, command: Command) =>
    withInbox(command, async (inbox) => {
      const delivery = await requireDelivery(inbox, taskId);
      await (json ? printJson(delivery) : print(describe(delivery)));
    }),
  );

function describe(delivery: Delivery): Line[] {
  const { payload, body, context, creditsCharged, redeliveries, finishedAt, nextAttemptAt } = delivery;
  return [
    ...facts([
      ["Task", delivery.taskId],
      ["State", inState(delivery.state)],
      ["Status", delivery.status],
      ["Type", delivery.taskType],
      ["Key", delivery.idempotencyKey],
      ["Batch", delivery.batchId],
      ["Credits", creditsCharged !== null && number(creditsCharged)],
      ["Source", delivery.source],
      ["Received", moment(delivery.receivedAt)],
      ["Redeliveries", redeliveries > 0 && number(redeliveries)],
      ["Next attempt", nextAttemptAt && moment(nextAttemptAt)],
      ["Ended", finishedAt && moment(finishedAt)],
    ]),
    ...section("Attempts", [...delivery.errors.flatMap(failedAttempt), ...lastAttempt(delivery)]),
    ...section("Context", context === undefined ? [] : jsonLines(context)),
    ...section("Payload", payload ? jsonLines(payload) : (body?.split("\n") ?? ["It has been pruned."])),
  ];
}

function failedAttempt({ attempt, at, name, message, stack = "" }: AttemptError): Line[] {
  const frames = stack.split("\n").filter((frame) => /^\s+at /.test(frame));
  return [
    line(styled("red", attempt === 0 ? "Not run" : `Attempt ${attempt} failed`), `  ${moment(at)}`),
    ...`${name}: ${message}`.split("\n").map((text) => `  ${text}`),
    ...frames.map((frame) => line(styled("dim", frame))),
  ];
}

/** An attempt that has not failed leaves no error to list. */
function lastAttempt({ state, attempts, startedAt }: Delivery): Line[] {
  if (!startedAt || (state !== "done" && state !== "running")) return [];
  const outcome = state === "done" ? "succeeded" : "is running";
  return [line(inState(state, `Attempt ${attempts} ${outcome}`), `  ${moment(startedAt)}`)];
}
