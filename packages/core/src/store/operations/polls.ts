import { NEVER } from "../../support/time.ts";
import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import { readMeta, writeMeta } from "../meta.ts";
import type { TaskRow } from "../rows.ts";
import { POLLABLE_MS } from "./expire.ts";
import { REQUEST_LEASE_MS } from "./outbox.ts";

export interface PollSchedule {
  /** How long after its acceptance a task is first polled. */
  firstAfterMs: number;
  /** The same, for `reconcile` and `tick`, which will not be back in a moment. */
  overdueAfterMs: number;
  /** The gap between polls is half of the task's age, kept within these. */
  minGapMs: number;
  maxGapMs: number;
}

export interface Poll {
  id: number;
  taskId: string;
}

export interface PollOutcome {
  id: number;
  /** Set if the poll failed, and so says nothing about how long the task will take. */
  retryInMs?: number;
  /** We ended it ourselves, so it does not count as the task's last poll. */
  wasCutOff?: boolean;
}

export interface PollReport {
  outcomes: PollOutcome[];
  schedule: PollSchedule;
  /** How long every process should hold off. */
  waitMs: number;
}

export interface PollDemand {
  limit: number;
  firstAfterMs: number;
  /** Leaves what falls due after this time, so that one pass comes to an end. */
  dueBy?: number;
}

/** Leases tasks that are due for a poll, so that no other process polls them meanwhile. */
export function claimPolls(database: Database, { limit, firstAfterMs, dueBy }: PollDemand): Promise<Poll[]> {
  return Ledger.write(database, [], async (ledger) => {
    const { now } = ledger;
    if (((await readMeta(ledger.transaction)).pollAfter ?? 0) > now) return [];
    const time = dueBy ?? now;
    const due: TaskRow[] = [];
    const where = "queue = ? AND queue_at <= ? ORDER BY queue_at, id LIMIT ?";
    // Each queue gets a share, so that neither new tasks nor old ones wait for the other's backlog.
    for (const [queue, latest, upTo] of [
      ["polling", time, limit],
      ["poll", time, Math.ceil(limit / 2)],
      ["webhook", time - firstAfterMs, limit],
      ["poll", time, limit],
    ] as const) {
      if (due.length >= upTo) continue;
      for (const task of await ledger.tasks.take(where, queue, latest, upTo - due.length)) {
        ledger.changeTask(task, { queue: "polling", queue_at: now + REQUEST_LEASE_MS });
        due.push(task);
      }
      await ledger.save();
    }
    return due.map((task) => ({ id: task.id, taskId: task.task_id as string }));
  });
}

/** Schedules the next poll of each task that still has no result. */
export function recordPolls(database: Database, { outcomes, schedule, waitMs }: PollReport): Promise<void> {
  return Ledger.write(database, [], async (ledger) => {
    const { now } = ledger;
    await ledger.tasks.load(outcomes.map(({ id }) => id));
    for (const { id, retryInMs = NEVER, wasCutOff } of outcomes) {
      const task = ledger.tasks.get(id);
      if (task?.queue !== "polling") continue;
      const ageMs = now - (task.sent_at as number);
      const gapMs = Math.max(schedule.minGapMs, Math.min(Math.round(ageMs / 2), schedule.maxGapMs));
      const deadline = task.outcome === null ? (task.deadline_at as number) : NEVER;
      const wasLast = !wasCutOff && task.queue_at - REQUEST_LEASE_MS >= deadline;
      ledger.changeTask(task, {
        queue: ageMs > POLLABLE_MS ? null : "poll",
        queue_at: Math.min(now + Math.min(gapMs, retryInMs), wasLast ? NEVER : deadline),
      });
    }
    if (waitMs === 0) return;
    // Another process may have been told to wait for longer.
    const { pollAfter = 0 } = await readMeta(ledger.transaction);
    await writeMeta(ledger.transaction, { pollAfter: Math.max(pollAfter, now + waitMs) });
  });
}

/** Cuts short the backoff of every task that has been polled before. */
export function hurryPolls(database: Database): Promise<void> {
  return database.write("all", async (transaction) => {
    await transaction.query("UPDATE qwh_tasks SET queue_at = 0 WHERE queue = 'poll'");
  });
}
