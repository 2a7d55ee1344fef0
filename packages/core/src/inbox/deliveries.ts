import * as z from "zod/mini";
import type { Scan } from "../store/operations/list.ts";
import { DISCARDABLE, REPLAYABLE, type Selection } from "../store/operations/mend.ts";
import { STATES, type State } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { type Delivery, type DeliverySummary, toDelivery } from "../store/views/delivery.ts";
import { type Page, toPage } from "../store/views/values.ts";
import { check, fields, oneOf, rule, text, wholeNumber } from "../support/check.ts";
import { paging } from "./paging.ts";

const MAX_SEARCH_LENGTH = 500;
/** `Date` would also take 01/02/2026, and guess. */
const ISO_DATE = /^\d{4}-\d\d-\d\d/;
/** Small enough that other queries get their turn during a long search. */
const SCAN_STEP = 1000;
const MEND_STEP = 200;
/** How many payloads an export holds at once. */
const LOAD_STEP = 20;

const id = wholeNumber(1, Number.MAX_SAFE_INTEGER);
const time = z.optional(
  rule<Date | string>(
    "a Date or an ISO 8601 time",
    (value) =>
      (value instanceof Date || (typeof value === "string" && ISO_DATE.test(value))) &&
      !Number.isNaN(new Date(value).getTime()),
  ),
);
const filterFields = {
  state: z.optional(oneOf(STATES)),
  status: z.optional(text),
  taskType: z.optional(text),
  batchId: z.optional(text),
  search: z.optional(
    rule<string>(
      `text of up to ${MAX_SEARCH_LENGTH} characters`,
      (value) => typeof value === "string" && value.length <= MAX_SEARCH_LENGTH,
    ),
  ),
  since: time,
  until: time,
};
const filterSchema = fields(filterFields);
const listSchema = fields({ ...filterFields, ...paging(/^\d{1,15}$/) });
const idsSchema = fields({ ids: z.array(id, "must be an array of delivery ids") });
const idSchema = fields({ id });

type Filter = z.output<typeof filterSchema>;

function toEpochMs(time: Date | string | undefined): number | undefined {
  return time === undefined ? undefined : new Date(time).getTime();
}

/** The matching deliveries, newest first, in steps. */
async function* scan(
  store: Store,
  { since, until, ...filter }: Filter,
  limit: number,
  before?: number,
): AsyncGenerator<DeliverySummary[]> {
  const query: Scan = { ...filter, since: toEpochMs(since), until: toEpochMs(until), limit, before };
  for (;;) {
    const { items, next } = await store.scan(query);
    if (items.length > 0) yield items;
    if (next === null) return;
    query.before = next;
    // A search begins with a short step, since a common word fills a page at once.
    if (filter.search) query.limit = Math.max(limit, Math.min(query.limit * 4, SCAN_STEP));
  }
}

export async function list(store: Store, options: unknown): Promise<Page<DeliverySummary>> {
  const { limit, cursor, ...filter } = check(listSchema, options, "list's options");
  const found: DeliverySummary[] = [];
  for await (const items of scan(store, filter, Math.min(limit + 1, SCAN_STEP), cursor ? Number(cursor) : undefined)) {
    if (found.push(...items) > limit) break;
  }
  return toPage(
    found,
    limit,
    (item) => item,
    (item) => String(item.id),
  );
}

export async function get(store: Store, which: unknown): Promise<Delivery | undefined> {
  const found =
    typeof which === "object"
      ? check(idSchema, which, "get's argument")
      : await store.find(check(text, which, "get's taskId"));
  return found && (await store.load([found.id])).map(toDelivery)[0];
}

export async function* exportAll(store: Store, filter: unknown): AsyncGenerator<Delivery> {
  for await (const items of scan(store, check(filterSchema, filter, "export's filter"), SCAN_STEP)) {
    for (let start = 0; start < items.length; start += LOAD_STEP) {
      const ids = items.slice(start, start + LOAD_STEP).map((item) => item.id);
      for (const row of await store.load(ids)) yield toDelivery(row);
    }
  }
}

/** Replays or discards in small transactions, so that new deliveries commit between them. */
export async function mend(store: Store, action: "replay" | "discard", selector: unknown): Promise<number> {
  let count = 0;
  for await (const items of select(store, action, selector)) {
    const selection: Selection = items.map(({ id, state }) => ({ id, state }));
    for (let start = 0; start < selection.length; start += MEND_STEP) {
      count += await store[action](selection.slice(start, start + MEND_STEP));
    }
  }
  return count;
}

async function* select(
  store: Store,
  action: "replay" | "discard",
  selector: unknown,
): AsyncGenerator<DeliverySummary[]> {
  if (typeof selector === "string") {
    const found = await store.find(selector);
    if (found) yield [found];
  } else if (selector instanceof Object && "ids" in selector) {
    yield await store.summaries(check(idsSchema, selector, `${action}'s argument`).ids);
  } else {
    const { state = "dead", ...filter } = check(filterSchema, selector, `${action}'s filter`);
    check(oneOf<State>(action === "replay" ? REPLAYABLE : DISCARDABLE), state, `${action}'s filter.state`);
    yield* scan(store, { ...filter, state }, SCAN_STEP);
  }
}
