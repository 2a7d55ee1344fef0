import type { DeliveryFilter, DeliverySummary, Inbox } from "@querying-webhooks/core";

export const PAGE_SIZE = 500;

/** Every matching delivery, newest first, a page at a time. */
export async function* pagesOf(inbox: Inbox, filter: DeliveryFilter): AsyncGenerator<DeliverySummary[]> {
  let cursor: string | null = null;
  do {
    const page = await inbox.list({ ...filter, limit: PAGE_SIZE, cursor });
    yield page.items;
    cursor = page.nextCursor;
  } while (cursor);
}
