import type { JSX } from "preact";
import { count } from "./format.ts";

interface Props {
  label: string;
  current: string;
  choices: { value: string; label: string; total?: number }[];
  hrefOf(value: string): string;
}

/** One choice among a few, each a link. */
export function Chips({ label, current, choices, hrefOf }: Props): JSX.Element {
  return (
    <nav class="chips" aria-label={label}>
      {choices.map(({ value, label, total }) => (
        <a key={value} href={hrefOf(value)} aria-current={value === current || undefined}>
          {label} {total !== undefined && <span class="total">{count(total)}</span>}
        </a>
      ))}
    </nav>
  );
}
