import type { Committed, Group } from "./operations/commit.ts";
import type { Lease } from "./operations/settle.ts";

/** Every thread shares this clock, and like an attempt's timer it ignores changes to the time of day. */
function steadyNow(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** A lease, and the `steadyNow()` after which its attempt has timed out and it is left to lapse. */
export interface HeldLease extends Lease {
  until: number;
}

/** The claims that a process holds, as its commits show them. */
export class Leases {
  readonly #held: Map<number, HeldLease>;

  constructor(held: readonly HeldLease[] = []) {
    this.#held = new Map(held.map((lease) => [lease.id, lease]));
  }

  follow({ settlements, demand }: Group, { claims }: Committed): void {
    for (const { id, token } of settlements) if (this.#held.get(id)?.token === token) this.#held.delete(id);
    const until = steadyNow() + (demand?.timeoutMs ?? 0);
    for (const { id, token } of claims) this.#held.set(id, { id, token, until });
  }

  live(): HeldLease[] {
    const now = steadyNow();
    for (const { id, until } of this.#held.values()) if (until < now) this.#held.delete(id);
    return [...this.#held.values()];
  }
}
