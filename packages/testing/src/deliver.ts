import type { Delivery, Inbox, Payload } from "@querying-webhooks/core";
import { internalsOf } from "@querying-webhooks/core/internal";

/**
 * Hands a payload to an inbox with no HTTP, secret or `verify`, waits for its callback's attempt, and throws whatever
 * that threw. Resolves with the stored delivery. As with a webhook, a redelivery or a duplicate runs nothing.
 *
 * @param options.context What the callback gets as `run.context`, unless the task is tracked.
 */
export async function deliver<Context, Response>(
  inbox: Inbox<Context, Response>,
  payload: Payload<unknown>,
  options: { context?: NoInfer<Context> } = {},
): Promise<Delivery<Context, Response>> {
  const id = await internalsOf(inbox).deliver(Buffer.from(JSON.stringify(payload)), JSON.stringify(options.context));
  return (await inbox.get({ id })) as Delivery<Context, Response>;
}
