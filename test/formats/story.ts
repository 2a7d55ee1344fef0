import { completedDelivery } from "querying-webhooks/testing";

// What the samples' script and their test agree on.

export const SCHEMA = "querying_webhooks";
export const WRITTEN_AT = "2020-01-01T00:00:00.000Z";

export function result(id, idempotencyKey = `key-${id}`) {
  return completedDelivery({ task: { id, idempotencyKey, createdAt: WRITTEN_AT }, response: { text: `Café ${id}` } });
}
