import type { JSX } from "preact";
import { relative } from "./format.ts";

const EXACT = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

/** Shows the time in one form, and the other on hover. */
export function Time({ at, exact }: { at: string; exact?: boolean }): JSX.Element {
  const clock = EXACT.format(new Date(at));
  return (
    <time dateTime={at} title={exact ? `${relative(at)}, ${at}` : clock}>
      {exact ? clock : relative(at)}
    </time>
  );
}
