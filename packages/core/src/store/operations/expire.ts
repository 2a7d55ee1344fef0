import type { TaskError } from "../../payload/task-error.ts";
import { HOUR_MS } from "../../support/time.ts";
import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import type { TaskRow } from "../rows.ts";
import { standIn } from "./members.ts";

/** The provider's 24 hours, and one more since we cannot tell when they start. */
export const POLLABLE_MS = 25 * HOUR_MS;
const EXPIRY_STEP = 200;
/** An overdue task that is being polled, or is at the front of the line for it. */
const AWAITS_LAST_POLL = `outcome IS NULL AND queue IS NOT NULL
  AND (queue = 'polling' OR (queue = 'poll' AND queue_at = 0))`;

const MISSING: TaskError = { code: "MISSING", message: "No result arrived before the deadline." };
export const NEVER_SENT: TaskError = {
  code: "MISSING",
  message: "The provider had not accepted the task by the deadline.",
};

/**
 * Declares some overdue tasks missing, and returns how many. Call it until that is 0.
 * With `afterLastPoll`, it spares those that can be polled, until they have been.
 */
export async function expire(database: Database, { afterLastPoll }: { afterLastPoll: boolean }): Promise<number> {
  const { taken, missing } = await Ledger.write(database, [], async (ledger) => {
    const where = `deadline_at <= ? ${afterLastPoll ? `AND NOT (${AWAITS_LAST_POLL})` : ""} ORDER BY deadline_at LIMIT ?`;
    const overdue = await ledger.tasks.take(where, ledger.now, EXPIRY_STEP);
    let missing = 0;
    for (const task of overdue) {
      if (afterLastPoll && needsLastPoll(task)) {
        ledger.changeTask(task, { queue: "poll", queue_at: 0 });
        continue;
      }
      if (task.outcome === null) {
        await standIn(ledger, task, "missing", task.queue === "send" ? NEVER_SENT : MISSING);
        missing++;
      }
      limitPolling(ledger, task);
    }
    return { taken: overdue.length, missing };
  });
  return missing === 0 && taken === EXPIRY_STEP ? expire(database, { afterLastPoll }) : missing;
}

/** Until a task has been polled at or after its deadline, its next poll is due no later than that. */
function needsLastPoll({ outcome, queue, queue_at, deadline_at }: TaskRow): boolean {
  return outcome === null && (queue === "webhook" || (queue === "poll" && queue_at <= (deadline_at as number)));
}

/** A missing task's second deadline ends its wait for a poll. Where no process polls, it would keep its batch for good. */
function limitPolling(ledger: Ledger, task: TaskRow): void {
  const until = task.queue === null ? 0 : (task.sent_at as number) + POLLABLE_MS;
  ledger.changeTask(task, until > ledger.now ? { deadline_at: until } : { queue: null, deadline_at: null });
}
