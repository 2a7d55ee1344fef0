import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import type { DeliveryRow, State } from "../rows.ts";
import { dueAt, ended } from "../transitions.ts";

/** Deliveries that an operator chose, with the state that each was in. One that has moved on since is left alone. */
export type Selection = readonly { id: number; state: State }[];

export const REPLAYABLE: readonly State[] = ["dead", "done", "duplicate"];
export const DISCARDABLE: readonly State[] = ["pending", "dead", "duplicate", "invalid"];

export function replay(database: Database, selection: Selection): Promise<number> {
  return mend(database, selection, (row, now) => {
    if (!REPLAYABLE.includes(row.state) || row.queue === "record") return null;
    const fresh = { attempts: 0, interruptions: 0, alone: 0, started_at: null } as const;
    return { ...fresh, ...dueAt({ ...row, ...fresh }, now) };
  });
}

export function discard(database: Database, selection: Selection): Promise<number> {
  return mend(database, selection, (row, now) => (DISCARDABLE.includes(row.state) ? ended("discarded", now) : null));
}

function mend(
  database: Database,
  selection: Selection,
  changesFor: (row: DeliveryRow, now: number) => Partial<DeliveryRow> | null,
): Promise<number> {
  return Ledger.write(database, [], async (ledger) => {
    await ledger.deliveries.load(selection.map(({ id }) => id));
    for (const { id, state } of selection) {
      const row = ledger.deliveries.get(id);
      const changes = row?.state === state && changesFor(row, ledger.now);
      if (changes) ledger.changeDelivery(row, { ...changes, token: null });
    }
    return ledger.touched.size;
  });
}
