import { isDeepStrictEqual } from "node:util";
import type { Activity, DeliverySummary, Inbox, State, Stats } from "@querying-webhooks/core";
import { PAGE_SIZE, pagesOf } from "./pages.ts";

export interface Look {
  /** Deliveries that have arrived or changed, in the order that they did. */
  changed: DeliverySummary[];
  /** How many more ended, too far back in the inbox to be found. */
  unnamed: number;
}

/** The states that a delivery is likely to leave, by an attempt or by a replay. */
const WATCHED: readonly State[] = ["pending", "running", "dead", "duplicate"];
const ENDINGS = ["done", "dead"] as const;
/** How far back to look for an ending that was counted but not seen. */
const MAX_DEPTH = 20_000;
/** In Postgres, a commit can become visible after one with a later time and a higher id. */
const LATE_MS = 15_000;
const LATE_IDS = 100;

/**
 * Finds what changes in an inbox, at a cost that does not grow with it. While the running totals stand still, it
 * reads nothing else. When they move, it reads what is new and the newest of each watched state, and follows up those
 * that left. A delivery can also start and end between two looks; the totals give that away, and it is searched for.
 */
export class Watcher {
  readonly #inbox: Inbox;
  readonly #known = new Map<number, DeliverySummary>();
  /** Endings that the totals hold, less those that were seen. It is negative while the totals lag. */
  #owed = { done: 0, dead: 0 };
  #watched: number[] = [];
  #pulse: { stats: Stats; activity: Activity[] } | undefined;
  /** Stays set after a look that failed half way. */
  #isBehind = false;
  #newestId: number | undefined;
  /** A delivery that is met for the first time is news if it changed after this. */
  #horizon = Date.now();

  constructor(inbox: Inbox) {
    this.#inbox = inbox;
  }

  /** The first look learns where things stand. */
  async look(): Promise<Look> {
    const startedAt = Date.now();
    const look: Look = { changed: [], unnamed: 0 };
    if (await this.#hasMoved()) this.#isBehind = true;
    if (!this.#isBehind) {
      this.#owed = { done: 0, dead: 0 };
      return look;
    }

    const present = await this.#readPresent();
    look.changed = this.#learn(present);
    for (const state of ENDINGS) {
      if (this.#owed[state] > 0) look.changed.push(...(await this.#search(state)));
      look.unnamed += Math.max(this.#owed[state], 0);
      this.#owed[state] = Math.min(this.#owed[state], 0);
    }

    this.#newestId = present.reduce((newest, { id }) => Math.max(newest, id), this.#newestId ?? 0);
    this.#horizon = Math.max(this.#horizon, startedAt - LATE_MS);
    const presentIds = new Set(present.map(({ id }) => id));
    for (const [id, delivery] of this.#known) {
      if (!presentIds.has(id) && changedAt(delivery) < this.#horizon) this.#known.delete(id);
    }
    this.#isBehind = false;
    look.changed.sort((a, b) => changedAt(a) - changedAt(b) || a.id - b.id);
    return look;
  }

  async #hasMoved(): Promise<boolean> {
    const before = this.#pulse;
    const activity = await this.#inbox.activity({ periodMs: 60_000, periods: 10 });
    this.#pulse = { activity, stats: await this.#inbox.stats() };
    for (const period of before ? activity : []) {
      const earlier = before?.activity.find(({ at }) => at === period.at);
      for (const state of ENDINGS) this.#owed[state] += period[state] - (earlier?.[state] ?? 0);
    }
    return !isDeepStrictEqual(before, this.#pulse);
  }

  async #readPresent(): Promise<DeliverySummary[]> {
    const found = new Map<number, DeliverySummary>();
    const downTo = (this.#newestId ?? Number.POSITIVE_INFINITY) - LATE_IDS;
    for await (const items of pagesOf(this.#inbox, {})) {
      for (const item of items) found.set(item.id, item);
      if (items.some(({ id }) => id <= downTo)) break;
    }

    const watched = [];
    for (const state of WATCHED) watched.push(...(await this.#inbox.list({ state, limit: PAGE_SIZE })).items);
    for (const item of watched) found.set(item.id, item);
    // One that moved between two of those listings is in neither.
    const stillOpen = [];
    for (const id of this.#watched.filter((id) => !found.has(id))) {
      const delivery = await this.#inbox.get({ id });
      if (!delivery) continue;
      const { payload, context, errors, body, ...summary } = delivery;
      found.set(id, summary);
      if (summary.state !== this.#known.get(id)?.state && WATCHED.includes(summary.state)) stillOpen.push(id);
    }
    this.#watched = [...watched.map(({ id }) => id), ...stillOpen];
    return [...found.values()];
  }

  async #search(state: (typeof ENDINGS)[number]): Promise<DeliverySummary[]> {
    const found = [];
    let depth = 0;
    for await (const items of pagesOf(this.#inbox, { state })) {
      found.push(...this.#learn(items));
      depth += items.length;
      if (this.#owed[state] <= 0 || depth >= MAX_DEPTH) break;
    }
    return found;
  }

  /** Remembers these deliveries, and returns those that are news. */
  #learn(deliveries: DeliverySummary[]): DeliverySummary[] {
    return deliveries.filter((delivery) => {
      const { id, state } = delivery;
      const known = this.#known.get(id);
      this.#known.set(id, delivery);
      const isNews = known
        ? known.state !== state || changedAt(known) !== changedAt(delivery)
        : id > (this.#newestId ?? id) || changedAt(delivery) >= this.#horizon;
      // The totals leave out a run of `onBatchSettled` that succeeds.
      const isCounted = state === "dead" || (state === "done" && delivery.source !== "batch");
      if (isNews && isCounted) this.#owed[state]--;
      return isNews;
    });
  }
}

function changedAt({ finishedAt, startedAt, receivedAt }: DeliverySummary): number {
  return Date.parse(finishedAt ?? startedAt ?? receivedAt);
}
