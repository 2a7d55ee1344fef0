import { completedDelivery } from "querying-webhooks/testing";
import { newInbox, post } from "../support/stores.ts";

export const CAUSE = "The sentiment model is out of quota";

/** An inbox whose callback throws for task ids that start with "bad", until `mend()`. */
export function flakyInbox(place, options = {}) {
  let isMended = false;
  const inbox = newInbox(place, {
    retry: { maxAttempts: 2, backoffMs: () => 0 },
    onCompleted({ task }) {
      if (!isMended && task.id.startsWith("bad")) throw new Error(CAUSE);
    },
    ...options,
  });
  const mend = () => {
    isMended = true;
  };
  return { inbox, mend };
}

/** Posts a result, waits for its callback, and gives the stored delivery. */
export async function arrive(inbox, id, { task, ...overrides } = {}) {
  await post(inbox, completedDelivery({ task: { id, idempotencyKey: `key-${id}`, ...task }, ...overrides }));
  await inbox.idle();
  return inbox.get(id);
}
