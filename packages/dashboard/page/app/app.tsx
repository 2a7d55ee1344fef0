import type { FunctionComponent, JSX } from "preact";
import { useEffect, useReducer, useState } from "preact/hooks";
import { BatchView } from "../batches/batch-view.tsx";
import { BatchesView } from "../batches/batches-view.tsx";
import { DeliveriesView } from "../deliveries/deliveries-view.tsx";
import { DeliveryView } from "../delivery/delivery-view.tsx";
import { toRange } from "../overview/activity-chart.tsx";
import { OverviewView } from "../overview/overview-view.tsx";
import { ErrorState } from "../parts/error-state.tsx";
import { Heading } from "../parts/heading.tsx";
import { Header } from "./header.tsx";
import { LiveContext, useFollow } from "./live.ts";
import { href, useRoute, type View, type ViewProps } from "./route.ts";

const TOAST_MS = 6000;

const VIEWS: Record<View, FunctionComponent<ViewProps>> = {
  overview: OverviewView,
  deliveries: DeliveriesView,
  delivery: DeliveryView,
  batches: BatchesView,
  batch: BatchView,
};

export function App(): JSX.Element {
  const { view, params } = useRoute();
  const [reloads, reload] = useReducer<number, void>((count) => count + 1, 0);
  const [isPaused, setPaused] = useState(false);
  const [toast, announce] = useState("");
  const { data: overview, error } = useFollow("overview", { range: toRange(params.range) }, reloads, () =>
    isPaused ? null : performance.now(),
  );

  useEffect(() => {
    const timer = toast ? setTimeout(() => announce(""), TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [toast]);

  const Current = Object.hasOwn(VIEWS, view) ? VIEWS[view as View] : NoSuchView;
  return (
    <>
      <Header
        view={view}
        dead={overview?.stats.counts.dead ?? 0}
        status={error ? "Offline" : isPaused ? "Paused" : "Live"}
        onToggle={() => setPaused(!isPaused)}
      />
      <main>
        {!overview && (error ? <Heading title="Unavailable" /> : <p class="empty">Loading…</p>)}
        {error && <ErrorState error={error} />}
        {overview && (
          <LiveContext.Provider value={{ overview, error, reloads, reload, announce }}>
            <Current key={params.id} params={params} />
          </LiveContext.Provider>
        )}
        <div class="toast" role="status">
          {toast && <p>{toast}</p>}
        </div>
      </main>
    </>
  );
}

function NoSuchView(): JSX.Element {
  return (
    <>
      <Heading title="No such page" />
      <p>
        Check the address, or go to the <a href={href("overview")}>overview</a>.
      </p>
    </>
  );
}
