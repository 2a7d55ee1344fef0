import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { plural } from "./format.ts";

const STEP = 50_000;
const MAX_PARTS = 400;

/** Text of any length, a step at a time, with what was searched for marked. */
export function LongText({ text, search }: { text: string; search?: string }): JSX.Element {
  const [length, setLength] = useState(STEP);
  const shown = text.slice(0, length);
  const parts = search ? shown.split(new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i")) : [shown];
  return (
    <>
      {parts.slice(0, MAX_PARTS).map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part))}
      {parts.slice(MAX_PARTS).join("")}
      {text.length > length && (
        <button type="button" class="more" onClick={() => setLength(length + STEP)}>
          Show more ({plural(text.length - length, "character")} left)
        </button>
      )}
    </>
  );
}
