import type { Activity, Inbox, Selector, Stats } from "@querying-webhooks/core";
import { check, fields, MINUTE_MS, oneOf, rule, text } from "@querying-webhooks/core/internal";
import * as z from "zod/mini";
import { BadRequest } from "./replies.ts";

/** A request's query. The inbox checks whatever is passed on to it, and names the field at fault. */
type Params = Record<string, string>;
type Call = (inbox: Inbox<unknown, unknown>, params: Params) => Promise<object | undefined>;

export interface Overview {
  stats: Stats;
  activity: Activity[];
}

/** Keeps one answer small enough to be made without holding up the host's event loop. */
const MAX_LIMIT = 500;

const RANGES = {
  "1h": { periodMs: 2 * MINUTE_MS, periods: 30 },
  "24h": { periodMs: 60 * MINUTE_MS, periods: 24 },
  "7d": { periodMs: 360 * MINUTE_MS, periods: 28 },
};
export type Range = keyof typeof RANGES;

const overviewSchema = fields({ range: z._default(oneOf(Object.keys(RANGES) as Range[]), "24h") });
const idSchema = fields({ id: text });
const idsSchema = fields({
  ids: rule<string>("delivery ids with commas between them", (value) => /^\d+(,\d+)*$/.test(String(value))),
});

/** What a GET may ask. `undefined` is a 404. */
export const queries = {
  async overview(inbox, params): Promise<Overview> {
    const { range } = check(overviewSchema, params, "query");
    const [stats, activity] = await Promise.all([inbox.stats(), inbox.activity(RANGES[range])]);
    return { stats, activity };
  },
  deliveries: (inbox, params) => inbox.list(paged(params)),
  delivery: (inbox, params) => inbox.get({ id: Number(check(idSchema, params, "query").id) }),
  batches: (inbox, params) => inbox.batches(paged(params)),
  batch: (inbox, params) => inbox.batch(check(idSchema, params, "query").id),
  tasks: (inbox, params) => inbox.tasks({ batchId: "", ...paged(params) }),
} satisfies Record<string, Call>;

/** What a POST may do. */
export const actions = {
  replay: async (inbox, params) => ({ count: await inbox.replay(selector(params)) }),
  discard: async (inbox, params) => ({ count: await inbox.discard(selector(params)) }),
} satisfies Record<string, Call>;

function paged({ limit, ...rest }: Params): { limit?: number } {
  if (limit === undefined) return rest;
  if (/^[1-9]\d*$/.test(limit) && Number(limit) <= MAX_LIMIT) return { ...rest, limit: Number(limit) };
  throw new BadRequest(`limit must be a whole number from 1 to ${MAX_LIMIT}.`);
}

function selector(params: Params): Selector {
  if ("ids" in params) return { ids: check(idsSchema, params, "query").ids.split(",").map(Number) };
  // To the inbox, no filter means every dead delivery. A request must not get that by leaving something out.
  if ("state" in params) return params;
  throw new BadRequest("Choose the deliveries in the query: ids, or a filter that names a state.");
}
