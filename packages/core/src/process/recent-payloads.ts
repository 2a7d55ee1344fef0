import type { Payload } from "../payload/payload.ts";
import type { Claim } from "../store/operations/claim.ts";

/** Of bodies. Parsed they take twice as much, and V8 lets its heap grow to four times what is live. */
const MAX_BYTES = 1024 * 1024;

/**
 * Payloads that were parsed on arrival and are yet to be claimed, so that a short wait for a slot costs no second
 * parse. It keeps the oldest, since those are claimed first; the rest of a backlog is only on disk.
 */
export class RecentPayloads {
  readonly #entries = new Map<number, { payload: Payload; bytes: number }>();
  #bytes = 0;

  keep(id: number, payload: Payload, bytes: number): void {
    if (this.#bytes + bytes > MAX_BYTES) return;
    this.#entries.set(id, { payload, bytes });
    this.#bytes += bytes;
  }

  take({ id, taskId, callback }: Claim): Payload | undefined {
    const entry = this.#entries.get(id);
    this.#entries.delete(id);
    this.#bytes -= entry?.bytes ?? 0;
    // After a database is restored, or fails over, an id can name another delivery.
    const task = entry?.payload.task;
    return String(task?.id) === taskId && task?.status.toLowerCase() === callback ? entry?.payload : undefined;
  }

  clear(): void {
    this.#entries.clear();
    this.#bytes = 0;
  }
}
