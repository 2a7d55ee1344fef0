import { Refusal } from "./replies.ts";

const MIN_BUDGET_BYTES = 64 * 1024 * 1024;
/** What a request costs besides its body, so that a flood of tiny ones is bounded too. */
const BYTES_PER_REQUEST = 4096;

/** One request's share of the budget. */
export interface Reservation {
  /** Throws a 503 if the budget is spent. */
  add(bytes: number): void;
  release(): void;
}

/** Bounds the bytes that are being read or await a commit. Only bytes that have come count, never a declared length. */
export class Budget {
  #freeBytes: number;

  constructor(maxBodyBytes: number) {
    this.#freeBytes = Math.max(MIN_BUDGET_BYTES, 2 * maxBodyBytes);
  }

  reserve(): Reservation {
    let held = 0;
    return {
      add: (bytes) => {
        const cost = held === 0 ? bytes + BYTES_PER_REQUEST : bytes;
        if (cost > this.#freeBytes) {
          throw new Refusal(503, "Too many bytes are waiting to be stored. Try again shortly.");
        }
        this.#freeBytes -= cost;
        held += cost;
      },
      release: () => {
        this.#freeBytes += held;
      },
    };
  }
}
