import type { Arrival } from "../store/operations/admit.ts";

/** Holds all but the rare group. Its pages take no memory until they are used. */
const SHUTTLE_BYTES = 8 * 1024 * 1024;

/**
 * Carries bodies to the store's thread in shared memory, which spares each commit a new buffer and its page faults.
 * Only one commit at a time has arrivals, so the next load can overwrite the last.
 */
export class Shuttle {
  #memory: Uint8Array | undefined;

  /** A body that does not fit is left to be copied with the message. */
  load(arrivals: readonly Arrival[]): Arrival[] {
    let end = 0;
    return arrivals.map((arrival) => {
      const start = end;
      if (start + arrival.body.byteLength > SHUTTLE_BYTES) return arrival;
      end += arrival.body.byteLength;
      this.#memory ??= new Uint8Array(new SharedArrayBuffer(SHUTTLE_BYTES));
      this.#memory.set(arrival.body, start);
      return { ...arrival, body: this.#memory.subarray(start, end) };
    });
  }
}
