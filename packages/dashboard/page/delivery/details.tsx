import type { DeliverySummary } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { href } from "../app/route.ts";
import { Card } from "../parts/card.tsx";
import { Facts } from "../parts/facts.tsx";
import { clip, count } from "../parts/format.ts";

export function Details({ delivery }: { delivery: DeliverySummary }): JSX.Element {
  const { idempotencyKey: key, batchId, creditsCharged } = delivery;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Engine: delivery.taskType,
          Status: delivery.status,
          Key: key && <a href={href("deliveries", { search: key.slice(0, 500) })}>{clip(key)}</a>,
          Batch: batchId && <a href={href("batch", { id: batchId })}>{clip(batchId)}</a>,
          Credits: creditsCharged === null ? "Unknown" : count(creditsCharged),
          Attempts: count(delivery.attempts),
          Redeliveries: count(delivery.redeliveries),
        }}
      />
    </Card>
  );
}
