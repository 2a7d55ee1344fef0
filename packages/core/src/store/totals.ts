import { MINUTE_MS } from "../support/time.ts";
import type { Reader, Transaction } from "./database.ts";
import type { DeliveryRow, State } from "./rows.ts";

/** A metric that ends in `At` holds a time, and is replaced. Every other is added to. */
type Metric =
  | "deliveries"
  | "credits"
  | "redeliveries"
  | "recoveredByPoll"
  | "openTasks"
  | "unsentTasks"
  | "wrongSecret"
  | "lastWrongSecretAt"
  | "lastWebhookAt";

export interface Total {
  metric: Metric;
  label: string;
  value: number;
}

/** Deliveries are counted by kind, and `qwh_deliveries_by_kind` lists each kind in order. */
export type Kind = [state: State, status: string, taskType: string];

const ADD_TOTALS = `ON CONFLICT (metric, label, shard) DO UPDATE SET value = excluded.value +
  CASE WHEN excluded.metric LIKE '%At' THEN 0 ELSE qwh_totals.value END`;
const ADD_ACTIVITY = `ON CONFLICT (minute, shard) DO UPDATE SET received = qwh_activity.received + excluded.received,
  done = qwh_activity.done + excluded.done, retried = qwh_activity.retried + excluded.retried,
  dead = qwh_activity.dead + excluded.dead`;

/** One transaction's changes to the running totals, written once at its end. They spare `stats` a scan. */
export class Totals {
  readonly activity = { received: 0, done: 0, retried: 0, dead: 0 };
  readonly #changes = new Map<string, Total>();

  add(metric: Metric, value: number, label = ""): void {
    const key = `${metric} ${label}`;
    const total = this.#changes.get(key);
    if (total) total.value = metric.endsWith("At") ? value : total.value + value;
    else this.#changes.set(key, { metric, label, value });
  }

  count(row: DeliveryRow, change: 1 | -1): void {
    // Once a batch's notice has run it is not counted, so that `done` is a number of tasks.
    if (row.source === "batch" && row.state === "done") return;
    this.add("deliveries", change, JSON.stringify([row.state, row.status, row.task_type] satisfies Kind));
  }

  async save(transaction: Transaction, now: number): Promise<void> {
    const { shard } = transaction;
    // Sorted, so that two hosts on one shard lock its rows in the same order.
    const rows = [...this.#changes]
      .filter(([, total]) => total.value !== 0)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, total]) => ({ ...total, shard }));
    if (rows.length > 0) await transaction.insert("qwh_totals", rows, ADD_TOTALS);
    if (Object.values(this.activity).some((count) => count > 0)) {
      const minute = now - (now % MINUTE_MS);
      await transaction.insert("qwh_activity", [{ minute, shard, ...this.activity }], ADD_ACTIVITY);
    }
  }
}

export function readTotals(reader: Reader): Promise<Total[]> {
  return reader.query<Total>(
    `SELECT metric, label, CASE WHEN metric LIKE '%At' THEN max(value) ELSE CAST(sum(value) AS BIGINT) END AS value
     FROM qwh_totals GROUP BY metric, label`,
  );
}

/** The kinds of delivery that exist, each with its count. */
export function kindsIn(totals: readonly Total[]): { kind: Kind; count: number }[] {
  return totals
    .filter(({ metric, value }) => metric === "deliveries" && value > 0)
    .map(({ label, value }) => ({ kind: JSON.parse(label), count: value }));
}
