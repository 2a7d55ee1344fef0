import type { DeliverySummary, State, TaskState } from "@querying-webhooks/core";
import { UNIT_MS } from "../options/values.ts";
import { type Span, type Style, styled } from "./output.ts";

export const NONE: Span = styled("dim", "-");

const STATE_STYLES: Record<State | TaskState, Style> = {
  pending: "yellow",
  running: "cyan",
  done: "green",
  dead: "red",
  duplicate: "magenta",
  invalid: "magenta",
  discarded: "dim",
  open: "cyan",
  completed: "green",
  failed: "yellow",
  missing: "red",
  rejected: "red",
  cancelled: "dim",
};

/** `text` in the colour of a state. */
export function inState(state: State | TaskState, text: string = state): Span {
  return styled(STATE_STYLES[state], text);
}

export function number(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: 6 });
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

export function deliveries(count: number): string {
  return plural(count, "delivery", "deliveries");
}

export function eitherOf(words: readonly string[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(words);
}

/** Such as "3h ago" or "in 20s". */
export function age(isoTime: string): string {
  const elapsedMs = Date.now() - Date.parse(isoTime);
  const distanceMs = Math.abs(elapsedMs);
  const [unit, unitMs] = Object.entries(UNIT_MS).find(([, ms]) => distanceMs >= 2 * ms) ?? ["s", UNIT_MS.s];
  const amount = `${Math.floor(distanceMs / unitMs)}${unit}`;
  return elapsedMs < 0 ? `in ${amount}` : `${amount} ago`;
}

export function moment(isoTime: string): string {
  return `${isoTime.slice(0, 19)}Z (${age(isoTime)})`;
}

/** The cells that `list` and `tail` have in common. */
export function kindCells({ taskId, state, status, taskType }: DeliverySummary): Span[] {
  return [taskId, inState(state), status ?? NONE, taskType ?? NONE];
}

/** The first line of the last error, unless a later attempt is running or has succeeded. */
export function trouble({ state, lastError }: DeliverySummary): string {
  return state === "done" || state === "running" ? "" : (lastError?.split("\n")[0] ?? "");
}
