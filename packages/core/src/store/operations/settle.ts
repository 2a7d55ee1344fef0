import type { UserWrite } from "../database.ts";
import type { Ledger } from "../ledger.ts";
import type { DeliveryRow } from "../rows.ts";
import { dueAt, ended, type Failure, withError } from "../transitions.ts";

/** A claim on a delivery. Only another claim voids its token. */
export interface Lease {
  id: number;
  token: number;
}

export type Outcome =
  | { kind: "done"; writes: UserWrite[] }
  /** `retryInMs` is null when no attempt is left. */
  | { kind: "failed"; failure: Failure; retryInMs: number | null }
  /** Handed back, at no cost of an attempt or of its place in line. */
  | { kind: "released" };

export interface Settlement extends Lease {
  outcome: Outcome;
}

export function writesOf({ outcome }: Settlement): UserWrite[] {
  return outcome.kind === "done" ? outcome.writes : [];
}

/** Ends attempts, and returns the settlements whose tokens are void. Those change nothing. */
export function settle(ledger: Ledger, settlements: readonly Settlement[]): Settlement[] {
  const voided: Settlement[] = [];
  for (const settlement of settlements) {
    const row = ledger.deliveries.get(settlement.id);
    if (row?.token !== settlement.token) voided.push(settlement);
    else ledger.changeDelivery(row, { ...changesFor(ledger, row, settlement.outcome), token: null });
  }
  return voided;
}

function changesFor(ledger: Ledger, row: DeliveryRow, outcome: Outcome): Partial<DeliveryRow> {
  switch (outcome.kind) {
    case "done":
      if (row.source !== "batch") ledger.totals.activity.done++;
      return ended("done", ledger.now);
    case "released":
      return { ...dueAt(row, row.received_at), attempts: row.attempts - 1 };
    case "failed":
      return afterFailure(ledger, row, outcome.failure, outcome.retryInMs);
  }
}

export function afterFailure(
  ledger: Ledger,
  row: DeliveryRow,
  failure: Failure,
  retryInMs: number | null,
): Partial<DeliveryRow> {
  const { now, totals } = ledger;
  totals.activity[retryInMs === null ? "dead" : "retried"]++;
  return {
    ...withError(row, failure, now),
    ...(retryInMs === null ? ended("dead", now) : dueAt(row, now + retryInMs)),
  };
}
