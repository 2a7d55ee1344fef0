import type { ComponentChildren, JSX } from "preact";
import { type Loading, useLive } from "../app/live.ts";
import { ErrorState } from "./error-state.tsx";

interface Props<Data> {
  query: Loading<Data>;
  children(data: Data): ComponentChildren;
}

/** Shows a query's answer, or why there is none. An outage is already reported at the top of the page. */
export function Loaded<Data>({ query: { data, error, isLoading }, children }: Props<Data>): JSX.Element {
  const isOffline = useLive().error !== undefined;
  return (
    <div class="stack loaded" aria-busy={isLoading}>
      {error && !isOffline && <ErrorState error={error} />}
      {data ? children(data) : isLoading && <p class="empty">Loading…</p>}
    </div>
  );
}
