import { REPLAYABLE } from "@querying-webhooks/core/internal";
import type { Command } from "commander";
import { mendingCommand } from "../mend.ts";

export const replay: Command = mendingCommand({
  verb: "replay",
  states: REPLAYABLE,
  aftermath: "The app runs the callbacks.",
})
  .summary("run callbacks again")
  .description("Queue deliveries again, with fresh attempts. A filter means dead deliveries unless it names a state.");
