import { fromCreditUnits } from "../../payload/credits.ts";
import type { Database } from "../database.ts";
import { type Pause, readMeta } from "../meta.ts";
import { STATES, type State } from "../rows.ts";
import { kindsIn, readTotals, type Total } from "../totals.ts";
import { isoTime } from "../views/values.ts";
import { idsOfKinds } from "./list.ts";

/** The state of the inbox, across every process that uses it. Times are ISO 8601. */
export interface Stats {
  counts: Record<State, number>;
  /** Since the inbox was made, duplicates included. */
  creditsCharged: number;
  creditsByTaskType: Record<string, number>;
  lastWebhookAt: string | null;
  /** When the longest-waiting `pending` delivery arrived. */
  oldestPendingAt: string | null;
  recoveredByPoll: number;
  redeliveries: number;
  /** Members of batches whose callbacks have not ended. */
  openTasks: number;
  unsentTasks: number;
  /** Requests to a `qwh_` secret that is not ours: probably paid results going to an old URL. */
  wrongSecret: number;
  lastWrongSecretAt: string | null;
  /** Set while the provider refuses the whole account. */
  pause: Pause | null;
}

/** What happened in one period. */
export interface Activity {
  /** The period's start, as an ISO 8601 time. */
  at: string;
  received: number;
  done: number;
  /** Attempts that failed and will be tried again. */
  retried: number;
  dead: number;
}

export function stats(database: Database): Promise<Stats> {
  return database.read(async (reader) => {
    const totals = await readTotals(reader);
    const total = (metric: Total["metric"]): number | undefined => totals.find((row) => row.metric === metric)?.value;
    const credits = totals.filter(({ metric }) => metric === "credits");

    const kinds = kindsIn(totals);
    const counts = Object.fromEntries(STATES.map((state) => [state, 0])) as Stats["counts"];
    for (const { kind, count } of kinds) counts[kind[0]] += count;

    const pending = kinds.map(({ kind }) => kind).filter(([state]) => state === "pending");
    const [oldest] = await reader.query<{ at: number | null }>(
      "SELECT min(received_at) AS at FROM qwh_deliveries WHERE id = ANY(?)",
      await idsOfKinds(reader, pending, "ASC", Number.MAX_SAFE_INTEGER, 1),
    );

    return {
      counts,
      creditsCharged: fromCreditUnits(credits.reduce((sum, { value }) => sum + value, 0)),
      creditsByTaskType: Object.fromEntries(credits.map(({ label, value }) => [label, fromCreditUnits(value)])),
      lastWebhookAt: isoTime(total("lastWebhookAt")),
      oldestPendingAt: isoTime(oldest?.at),
      recoveredByPoll: total("recoveredByPoll") ?? 0,
      redeliveries: total("redeliveries") ?? 0,
      openTasks: total("openTasks") ?? 0,
      unsentTasks: total("unsentTasks") ?? 0,
      wrongSecret: total("wrongSecret") ?? 0,
      lastWrongSecretAt: isoTime(total("lastWrongSecretAt")),
      pause: (await readMeta(reader)).pause ?? null,
    };
  });
}

/** The last `periods` periods of `periodMs`, oldest first, the quiet ones included. */
export function activity(
  database: Database,
  { periodMs, periods }: { periodMs: number; periods: number },
): Promise<Activity[]> {
  return database.read(async (reader) => {
    const now = await reader.clock();
    const first = now - (now % periodMs) - (periods - 1) * periodMs;
    const sums = ["received", "done", "retried", "dead"].map((name) => `CAST(sum(${name}) AS BIGINT) AS ${name}`);
    const rows = await reader.query<Omit<Activity, "at"> & { start: number }>(
      `SELECT minute - minute % ? AS start, ${sums.join(", ")} FROM qwh_activity WHERE minute >= ? GROUP BY 1`,
      periodMs,
      first,
    );
    const byStart = new Map(rows.map(({ start, ...counts }) => [start, counts]));
    return Array.from({ length: periods }, (_, index) => {
      const start = first + index * periodMs;
      return { at: isoTime(start), received: 0, done: 0, retried: 0, dead: 0, ...byStart.get(start) };
    });
  });
}
