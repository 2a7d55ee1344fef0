import type { JSX } from "preact";
import { useQuery } from "../app/live.ts";
import { href, type ViewProps } from "../app/route.ts";
import { Empty } from "../parts/empty.tsx";
import { clip, plural } from "../parts/format.ts";
import { Heading } from "../parts/heading.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Pager } from "../parts/pager.tsx";
import { Time } from "../parts/time.tsx";
import { BatchBadge } from "./batch-badge.tsx";
import { Progress } from "./progress.tsx";

export function BatchesView({ params }: ViewProps): JSX.Element {
  const query = useQuery("batches", params);
  return (
    <>
      <Heading title="Batches" />
      <Loaded query={query}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 ? (
              <Empty title="No batches">
                Each call of <code>inbox.submit</code> or <code>inbox.track</code> makes one, and its progress shows
                here.
              </Empty>
            ) : (
              <ul class="card flush batches">
                {items.map((batch) => (
                  <li key={batch.id}>
                    <div class="spread">
                      <a class="code" href={href("batch", { id: batch.id })}>
                        {clip(batch.id)}
                      </a>
                      <BatchBadge settled={batch.settled} />
                      <span class="muted">
                        {plural(batch.creditsCharged, "credit")} · <Time at={batch.createdAt} exact />
                      </span>
                    </div>
                    <Progress batch={batch} />
                  </li>
                ))}
              </ul>
            )}
            <Pager view="batches" params={params} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}
