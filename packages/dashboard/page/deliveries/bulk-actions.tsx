import type { DeliverySummary, State } from "@querying-webhooks/core";
import type { JSX } from "preact";
import type { Route } from "../app/route.ts";
import { ActionButton } from "../parts/action-button.tsx";
import { count, deliveries } from "../parts/format.ts";
import { STATES } from "../parts/states.ts";

interface Props {
  filter: Route["params"];
  shown: number;
  isLoading: boolean;
  selected: DeliverySummary[];
  onDone(): void;
}

/** Acts on the selected rows, or with none selected, on all that match a filter with a state. */
export function BulkActions({ filter, shown, isLoading, selected, onDone }: Props): JSX.Element {
  const onSelected = (["replay", "discard"] as const).map((action) => {
    const fit = selected.filter(({ state }) => STATES[state].actions.includes(action));
    const isHarmless = action === "replay" && fit.every(({ state }) => state === "dead");
    return (
      fit.length > 0 && (
        <ActionButton
          key={action}
          action={action}
          selector={{ ids: fit.map(({ id }) => id).join() }}
          suffix={count(fit.length)}
          confirm={isHarmless ? undefined : deliveries(fit.length)}
          isPrimary={action === "replay"}
          onDone={onDone}
        />
      )
    );
  });
  const onMatching = STATES[filter.state as State]?.actions?.map((action) => (
    <ActionButton
      key={`${action} all`}
      action={action}
      selector={filter}
      suffix="all matching"
      confirm={`every ${filter.state} delivery that matches, on all pages`}
    />
  ));

  const summary = selected.length > 0 ? `${count(selected.length)} selected` : `${count(shown)} shown, newest first`;
  return (
    <div class="bulk">
      <span class="muted">{isLoading ? "Looking…" : summary}</span>
      <div class="actions">{!isLoading && (selected.length > 0 ? onSelected : onMatching)}</div>
    </div>
  );
}
