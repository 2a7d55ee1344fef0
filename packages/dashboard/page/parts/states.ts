import type { State, TaskState } from "@querying-webhooks/core";
import type { Action } from "../app/client.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

export const STATES: Record<State, { tone: Tone; meaning: string; actions: Action[] }> = {
  pending: { tone: "busy", meaning: "Awaiting its turn", actions: ["discard"] },
  running: { tone: "busy", meaning: "In a callback now", actions: [] },
  done: { tone: "good", meaning: "Callback succeeded", actions: ["replay"] },
  dead: { tone: "bad", meaning: "Callback gave up", actions: ["replay", "discard"] },
  duplicate: { tone: "warn", meaning: "Key already held", actions: ["replay", "discard"] },
  invalid: { tone: "warn", meaning: "Not a usable result", actions: ["discard"] },
  discarded: { tone: "quiet", meaning: "By an operator", actions: [] },
};

/** In the order of a progress bar. */
export const TASK_TONES: Record<TaskState, Tone> = {
  completed: "good",
  failed: "warn",
  duplicate: "warn",
  dead: "bad",
  missing: "bad",
  rejected: "bad",
  cancelled: "quiet",
  open: "busy",
};

export const STATE_NAMES = Object.keys(STATES) as State[];
export const TASK_STATE_NAMES = Object.keys(TASK_TONES) as TaskState[];
