import { once } from "node:events";
import { styleText } from "node:util";
import { printable } from "@querying-webhooks/core/internal";
import { clearProgress } from "./progress.ts";
import { redact, withoutPasswords } from "./redact.ts";

// Everything is printed through this file, and colour is kept apart from text until after the text has been
// escaped. So no command can pass a payload's control characters, or a secret, to the terminal by oversight.

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta";
export type Span = string | { text: string; style: Style };
export type Line = string | { spans: Span[] };

export function styled(style: Style, text: string): Span {
  return { text, style };
}

export function line(...spans: Span[]): Line {
  return { spans };
}

export function spansOf(content: Line): Span[] {
  return typeof content === "string" ? [content] : content.spans;
}

export function safeText(span: Span): string {
  return printable(redact(typeof span === "string" ? span : span.text));
}

/** Resolves when stdout can take more. */
export function print(lines: Line | Line[]): Promise<void> {
  return printVerbatim(render([lines].flat(), process.stdout));
}

/** Escaping keeps it valid: a control character can only be inside a string, where its escape means the same. */
export function printJson(value: unknown): Promise<void> {
  return print(jsonLines(value));
}

export function jsonLines(value: unknown): string[] {
  return JSON.stringify(value, null, 2).split("\n");
}

/** Only for text that is already safe. */
export async function printVerbatim(text: string): Promise<void> {
  if (process.stdout.isTTY) clearProgress();
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** For the person, and not for the next program in a pipe. */
export function printNote(message: string): void {
  printToStderr([line(styled("dim", message))]);
}

export function printError(message: string): void {
  const [first = "", ...rest] = withoutPasswords(message.replace(/^querying-webhooks: /, "")).split("\n");
  printToStderr([line(styled("red", "error: "), first), ...rest]);
}

function printToStderr(lines: Line[]): void {
  clearProgress();
  process.stderr.write(render(lines, process.stderr));
}

function render(lines: Line[], stream: NodeJS.WriteStream): string {
  const hasColor = stream.isTTY && !process.env.NO_COLOR && stream.hasColors();
  const paint = (span: Span): string =>
    hasColor && typeof span !== "string" ? styleText(span.style, safeText(span), { stream }) : safeText(span);
  return lines.map((content) => `${spansOf(content).map(paint).join("")}\n`).join("");
}
