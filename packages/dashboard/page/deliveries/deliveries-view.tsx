import type { DeliverySummary } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useQuery } from "../app/live.ts";
import { href, toQuery, type ViewProps } from "../app/route.ts";
import { Empty } from "../parts/empty.tsx";
import { Heading } from "../parts/heading.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Pager } from "../parts/pager.tsx";
import { BulkActions } from "./bulk-actions.tsx";
import { DeliveryTable } from "./delivery-table.tsx";
import { Filters } from "./filters.tsx";

export function DeliveriesView({ params }: ViewProps): JSX.Element {
  const { cursor, ...filter } = params;
  const query = useQuery("deliveries", params);
  const [picked, setPicked] = useState<DeliverySummary[]>([]);
  const address = toQuery(params);
  useEffect(() => setPicked([]), [address]);

  // A selected row stays in sight when newer ones push it off the page, but not when it has stopped matching.
  const items = query.data?.items ?? [];
  const lastId = (query.data?.nextCursor && items.at(-1)?.id) || 0;
  const rows = [...items, ...picked.filter(({ id }) => id < lastId).sort((a, b) => b.id - a.id)];
  const selected = rows.filter((row) => picked.some(({ id }) => id === row.id));

  return (
    <>
      <Heading title="Deliveries" />
      <Filters filter={filter} />
      <Loaded query={query}>
        {({ nextCursor }) =>
          rows.length > 0 ? (
            <>
              <div class="card flush">
                <BulkActions
                  filter={filter}
                  shown={rows.length}
                  isLoading={query.isLoading}
                  selected={selected}
                  onDone={() => setPicked([])}
                />
                <DeliveryTable rows={rows} params={params} selected={selected} onSelect={setPicked} />
              </div>
              <Pager view="deliveries" params={params} nextCursor={nextCursor} />
            </>
          ) : address ? (
            <Empty title={query.isLoading ? "Looking…" : "No delivery matches"}>
              Try fewer words, or <a href={href("deliveries")}>clear the filters</a>. A pruned payload is found only by
              its id or key, and a task with no result yet is under <a href={href("batches")}>its batch</a>.
            </Empty>
          ) : (
            <Empty title="No deliveries yet">
              They appear here as they arrive. To try one, run <code>npx querying-webhooks send URL</code>.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
