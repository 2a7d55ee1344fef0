import { type Line, line, styled } from "../terminal/output.ts";

export interface Finding {
  /** Only a problem fails the command. */
  level: "ok" | "note" | "problem";
  message: string;
  /** How to mend it. */
  fix?: string;
}

export function findingLines({ level, message, fix }: Finding): Line[] {
  const mark = level === "ok" ? styled("green", "✓") : styled("yellow", "!");
  return [line(mark, " ", message), ...(fix ? [`  ${fix}`] : [])];
}
