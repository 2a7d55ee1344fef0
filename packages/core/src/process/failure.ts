import { inspect } from "node:util";
import type { Failure } from "../store/transitions.ts";

const MAX_MESSAGE_LENGTH = 2000;

function toText(value: unknown): string {
  return typeof value === "string" ? value : inspect(value);
}

/** A callback can throw anything. */
export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(toText(thrown), { cause: thrown });
}

/** A refused connection to `localhost` is an `AggregateError` whose own message is empty. */
function messageOf(error: Error): string {
  return error.message || (error instanceof AggregateError && error.errors.join("; ")) || error.name;
}

export function toFailure(error: Error, redact: (text: string) => string): Failure {
  const { name, stack, cause } = error;
  const tidy = (text: unknown): string => redact(toText(text)).slice(0, MAX_MESSAGE_LENGTH);
  // "fetch failed" says little without its cause.
  const causedBy = cause instanceof Error ? `\nCaused by ${cause.name}: ${toText(messageOf(cause))}` : "";
  return { name: tidy(name), message: tidy(messageOf(error)), stack: tidy(`${stack ?? ""}${causedBy}`) };
}
