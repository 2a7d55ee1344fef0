import type { Stats } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { href } from "../app/route.ts";
import { count } from "../parts/format.ts";
import { STATE_NAMES, STATES } from "../parts/states.ts";

export function StateTiles({ counts }: Pick<Stats, "counts">): JSX.Element {
  return (
    <nav class="tiles" aria-label="Deliveries by state">
      {STATE_NAMES.map((state) => (
        <a key={state} class={counts[state] > 0 ? STATES[state].tone : "quiet"} href={href("deliveries", { state })}>
          <span class="name">
            <span class="dot" /> {state}
          </span>
          <strong>{count(counts[state])}</strong>
          <small>{STATES[state].meaning}</small>
        </a>
      ))}
    </nav>
  );
}
