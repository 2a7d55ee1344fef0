import type { Committed, Group } from "./operations/commit.ts";
import type { Lease } from "./operations/settle.ts";

/** A lease, and the time after which its attempt has timed out and it is left to lapse. */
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
    const until = Date.now() + (demand?.timeoutMs ?? 0);
    for (const { id, token } of claims) this.#held.set(id, { id, token, until });
  }

  live(): HeldLease[] {
    const now = Date.now();
    for (const { id, until } of this.#held.values()) if (until < now) this.#held.delete(id);
    return [...this.#held.values()];
  }
}
