import type { State, TaskState } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { STATES, TASK_TONES } from "./states.ts";

export function Badge({ state }: { state: State | TaskState }): JSX.Element {
  return <span class={`badge ${STATES[state as State]?.tone ?? TASK_TONES[state as TaskState]}`}>{state}</span>;
}
