import type { DeliveryFilter, State } from "@querying-webhooks/core";
import { STATES } from "@querying-webhooks/core/internal";
import { type Command, Option } from "commander";
import { parseStatus, parseText, parseTime } from "./values.ts";

export interface FilterOptions {
  state?: State;
  status?: string;
  type?: string;
  batch?: string;
  since?: Date;
  until?: Date;
  search?: string;
}

/** The filters that need nothing but a delivery's summary. */
export function addKindOptions(command: Command, states: readonly State[] = STATES): Command {
  return command
    .addOption(new Option("--state <state>", "where the delivery stands").choices(states))
    .option("--status <status>", "the task's outcome: COMPLETED or FAILED", parseStatus)
    .option("--type <type>", "the engine, such as CHATGPT", parseText)
    .option("--batch <id>", "only the deliveries of this batch", parseText);
}

export function addFilterOptions(command: Command, states?: readonly State[]): Command {
  return addKindOptions(command, states)
    .option("--since <when>", "an age (30m, 2h, 7d) or a time (2027-01-31T09:00Z)", parseTime)
    .option("--until <when>", "only what arrived before this age or time", parseTime)
    .option("--search <text>", "an id, a key or any text in the payload or context, in any case", parseText);
}

export function toFilter({ state, status, type, batch, since, until, search }: FilterOptions): DeliveryFilter {
  return { state, status, taskType: type, batchId: batch, since, until, search };
}
