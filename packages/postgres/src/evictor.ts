import { PROMPT_MS } from "./connections.ts";
import { isRefusal } from "./faults.ts";
import type { Session } from "./session.ts";

const EVERY_MS = 2000;

/**
 * Ends the transactions of hosts that went silent while sending a statement or reading its rows. None of the server's
 * timeouts applies there, so their locks would be held until the TCP connection died.
 */
export class Evictor {
  readonly #sql: string;
  #dueAt = 0;

  /** Only a backend that holds an advisory lock in `lockSpace`, in this database, is this inbox's. */
  constructor(lockSpace: number) {
    this.#sql = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity AS backend
      WHERE datname = current_database() AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
        AND state_change < clock_timestamp() - INTERVAL '8s'
        AND EXISTS (SELECT FROM pg_locks WHERE pid = backend.pid AND granted
          AND locktype = 'advisory' AND classid = ${lockSpace} AND objsubid = 2)`;
  }

  /** Waiting for a timeout would not do: a claim passes over locked rows, so nothing ever waits for them. */
  get isDue(): boolean {
    return performance.now() >= this.#dueAt;
  }

  /** Resolves with whether it ended any. `session` must be outside a transaction, since our role may be refused. */
  async evict(session: Session): Promise<boolean> {
    this.#dueAt = performance.now() + EVERY_MS;
    try {
      return (await session.script(this.#sql, PROMPT_MS)).length > 0;
    } catch (error) {
      if (isRefusal(error)) return false;
      throw error;
    }
  }
}
