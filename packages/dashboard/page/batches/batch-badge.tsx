import type { Batch } from "@querying-webhooks/core";
import type { JSX } from "preact";

export function BatchBadge({ settled }: Pick<Batch, "settled">): JSX.Element {
  return <span class={`badge ${settled ? "quiet" : "busy"}`}>{settled ? "settled" : "open"}</span>;
}
