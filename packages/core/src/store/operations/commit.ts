import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import { LEASE_MS } from "../transitions.ts";
import { type Admission, type Arrival, admit, identify } from "./admit.ts";
import { type Claim, claim, type Demand, headsFor, toClaims } from "./claim.ts";
import { present } from "./identity-index.ts";
import { Members } from "./members.ts";
import { type Lease, type Settlement, settle, writesOf } from "./settle.ts";

/** Everything that gathered while the last commit was under way. */
export interface Group {
  arrivals: Arrival[];
  settlements: Settlement[];
  keyWindowMs: number;
  demand: Demand | null;
}

export interface Committed {
  /** One for each arrival. */
  admissions: Admission[];
  claims: Claim[];
  /** The ids of the deliveries that this commit made `dead`. */
  dead: number[];
}

/**
 * The hot path: one transaction and one fsync settle the last attempts, store the new arrivals and claim the next.
 * `mayReclaim` is asked once the transaction has begun.
 */
export function commit(database: Database, group: Group, mayReclaim: () => boolean = () => true): Promise<Committed> {
  const { arrivals, settlements, keyWindowMs, demand } = group;
  const identified = arrivals.map(identify);
  const taskHashes = present(identified.map(({ taskHash }) => taskHash));
  const keyHashes = present(identified.map(({ keyHash }) => keyHash));
  const writes = settlements.map(writesOf).filter(({ length }) => length > 0);
  let voided: Settlement[] = [];

  const work = async (ledger: Ledger): Promise<Committed> => {
    const [, deliveries, members, ids, heads] = await Promise.all([
      ledger.readClock(),
      // One statement locks every row in order, so that hosts do not deadlock. The `+ 0` keeps it off the primary key.
      ledger.deliveries.find(
        "id = ANY(?) OR task_hash = ANY(?) OR (key_hash = ANY(?) AND holds_key = 1) ORDER BY id + 0",
        settlements.map(({ id }) => id),
        taskHashes,
        keyHashes,
      ),
      Members.find(ledger, taskHashes, keyHashes),
      // The bulk of the work goes in this first round trip, which overlaps with the host's reading of the next requests.
      ledger.storeBodies(arrivals.map(({ body }) => body)),
      demand && headsFor(ledger, demand),
    ]);
    const reclaims = mayReclaim();
    const alreadyDead = new Set(deliveries.filter((row) => row.state === "dead"));

    // The writes have run by now. Undoing those of a void claim is what makes `run.write` exactly-once.
    voided = settle(ledger, settlements).filter((settlement) => writesOf(settlement).length > 0);
    if (voided.length > 0) throw new Error("A claim was lost before its writes could commit.");
    const admissions = await admit(ledger, identified, { deliveries, members, ids }, keyWindowMs);
    const rows = demand && heads ? await claim(ledger, demand, heads, reclaims) : [];

    const positions = new Map<number, number>();
    for (const [position, { id, outcome }] of admissions.entries()) {
      if (outcome === "stored") positions.set(id, position);
    }
    const dead = [...ledger.touched].filter((row) => row.state === "dead" && !alreadyDead.has(row));
    return { admissions, claims: await toClaims(ledger, rows, positions), dead: dead.map((row) => row.id) };
  };

  return Ledger.open(database, [...taskHashes, ...keyHashes], work, writes).catch((error) => {
    if (voided.length === 0) throw error;
    return commit(database, { ...group, settlements: settlements.filter((one) => !voided.includes(one)) }, mayReclaim);
  });
}

/** Extends the leases that are still these claims'. */
export function renew(database: Database, leases: readonly Lease[]): Promise<void> {
  const tokens = new Map(leases.map(({ id, token }) => [id, token]));
  return Ledger.write(database, [], async ({ deliveries, now }) => {
    for (const row of await deliveries.take("id = ANY(?)", [...tokens.keys()])) {
      if (row.state === "running" && row.token === tokens.get(row.id)) {
        deliveries.change(row, { queue_at: now + LEASE_MS });
      }
    }
  });
}
