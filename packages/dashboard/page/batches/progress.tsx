import type { Batch } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { count, share } from "../parts/format.ts";
import { TASK_STATE_NAMES, TASK_TONES } from "../parts/states.ts";

export function Progress({ batch }: { batch: Batch }): JSX.Element {
  const ended = batch.total - batch.open;
  const states = TASK_STATE_NAMES.filter((state) => batch[state] > 0);
  return (
    <>
      <div class="bar" role="progressbar" aria-label="Tasks ended" aria-valuemax={batch.total} aria-valuenow={ended}>
        {states.map(
          (state) =>
            state !== "open" && (
              <span key={state} class={TASK_TONES[state]} style={{ width: share(batch[state], batch.total) }} />
            ),
        )}
      </div>
      <ul class="legend">
        {states.map((state) => (
          <li key={state}>
            <span class={`dot ${state === "open" ? "track" : TASK_TONES[state]}`} />
            <strong>{count(batch[state])}</strong>
            {state}
          </li>
        ))}
        <li class="period">
          {count(ended)} of {count(batch.total)} ended
        </li>
      </ul>
    </>
  );
}
