import type { JSX } from "preact";
import { useQuery } from "../app/live.ts";
import { href, type ViewProps } from "../app/route.ts";
import { ActionButton } from "../parts/action-button.tsx";
import { Card } from "../parts/card.tsx";
import { Facts } from "../parts/facts.tsx";
import { clip, count } from "../parts/format.ts";
import { Heading } from "../parts/heading.tsx";
import { Json } from "../parts/json.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Time } from "../parts/time.tsx";
import { BatchBadge } from "./batch-badge.tsx";
import { Members } from "./members.tsx";
import { Progress } from "./progress.tsx";

export function BatchView({ params }: ViewProps): JSX.Element {
  const { id = "" } = params;
  const query = useQuery("batch", { id });
  return (
    <>
      <Heading title={clip(id, 100) || "Batch"} isCode back={{ label: "Batches", href: href("batches") }}>
        {query.data && (
          <>
            <BatchBadge settled={query.data.settled} />
            <div class="actions">
              {query.data.dead > 0 && (
                <ActionButton
                  action="replay"
                  selector={{ batchId: id, state: "dead" }}
                  suffix="dead"
                  confirm="every dead delivery of this batch"
                  isPrimary
                />
              )}
              <a class="button" href={href("deliveries", { batchId: id })}>
                Its deliveries
              </a>
            </div>
          </>
        )}
      </Heading>
      <Loaded query={query}>
        {(batch) => (
          <>
            <Card title="Progress">
              <Progress batch={batch} />
            </Card>
            <div class="halves">
              <Card title="Details">
                <Facts
                  facts={{
                    Created: <Time at={batch.createdAt} exact />,
                    Deadline: <Time at={batch.deadlineAt} exact />,
                    Settled: batch.settledAt && <Time at={batch.settledAt} exact />,
                    Credits: count(batch.creditsCharged),
                  }}
                />
              </Card>
              {batch.context !== undefined && (
                <Card title="Context">
                  <Json label="Context" value={batch.context} />
                </Card>
              )}
            </div>
            <Members batch={batch} params={params} />
          </>
        )}
      </Loaded>
    </>
  );
}
