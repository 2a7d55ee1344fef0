import type { JSX } from "preact";
import { apiUrl } from "../app/client.ts";
import { useQuery } from "../app/live.ts";
import { href, type ViewProps } from "../app/route.ts";
import { ActionButton } from "../parts/action-button.tsx";
import { Badge } from "../parts/badge.tsx";
import { Card } from "../parts/card.tsx";
import { clip } from "../parts/format.ts";
import { Heading } from "../parts/heading.tsx";
import { Json } from "../parts/json.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Notice } from "../parts/notice.tsx";
import { STATES } from "../parts/states.ts";
import { Details } from "./details.tsx";
import { Result } from "./result.tsx";
import { Timeline } from "./timeline.tsx";

export function DeliveryView({ params: { id, ...listing } }: ViewProps): JSX.Element {
  const query = useQuery("delivery", { id });
  const { data } = query;
  const isPruned = data?.payload === undefined;
  return (
    <>
      <Heading
        title={data ? clip(data.taskId, 100) : "Delivery"}
        isCode={Boolean(data)}
        back={{ label: "Deliveries", href: href("deliveries", listing) }}
      >
        {data && (
          <>
            <Badge state={data.state} />
            <div class="actions">
              {STATES[data.state].actions.map((action) => {
                const isTheCure = action === "replay" && data.state === "dead";
                return (
                  !(action === "replay" && isPruned) && (
                    <ActionButton
                      key={action}
                      action={action}
                      selector={{ ids: data.id }}
                      confirm={isTheCure ? undefined : "this delivery"}
                      isPrimary={isTheCure}
                    />
                  )
                );
              })}
            </div>
          </>
        )}
      </Heading>
      <Loaded query={query}>
        {(delivery) => (
          <>
            {delivery.state === "dead" && (
              <Notice tone="bad" title="Its callback gave up.">
                Mend the cause, then replay it.
                <span class="cause">{delivery.lastError}</span>
              </Notice>
            )}
            <div class="columns">
              <div class="stack">
                <Result delivery={delivery} search={listing.search} />
              </div>
              <div class="stack side">
                <Timeline delivery={delivery} />
                <Details delivery={delivery} />
                <Card title="Context">
                  {delivery.context === undefined ? (
                    <p class="muted">None is stored. A task gets its context from submit or track.</p>
                  ) : (
                    <Json label="Context" value={delivery.context} />
                  )}
                </Card>
              </div>
              {delivery.payload !== undefined && (
                <Card
                  title="Raw JSON"
                  tools={
                    <a href={apiUrl("delivery", { id })} download={`delivery-${delivery.id}.json`}>
                      Download
                    </a>
                  }
                >
                  <Json label="Raw JSON" value={delivery.payload} />
                </Card>
              )}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
