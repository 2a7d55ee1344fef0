import type { Database } from "../database.ts";
import { CALLBACKS, type DeliveryQueue, type TaskQueue } from "../rows.ts";
import { queuesFor } from "./claim.ts";
import { deliveryHeads, type HeadQuery, type Heads, readHeads, taskHeads } from "./heads.ts";
import { FINISHED_BATCHES } from "./prune.ts";

type Name = DeliveryQueue | TaskQueue | "deadline" | "finishedBatch" | "sendAfter" | "pollAfter";

/** When each kind of work next falls due, by the database's clock. */
export interface Outlook {
  now: number;
  heads: Heads<Name>;
}

const QUERIES: HeadQuery<Name>[] = [
  ...deliveryHeads([...queuesFor(CALLBACKS), "lease", "payload", "record"]),
  ...taskHeads(["send", "webhook", "poll", "polling"]),
  ["deadline", "SELECT min(deadline_at) FROM qwh_tasks WHERE deadline_at IS NOT NULL"],
  ["finishedBatch", `SELECT settled_at FROM ${FINISHED_BATCHES} ORDER BY settled_at LIMIT 1`],
  ["sendAfter", "SELECT CAST(value AS BIGINT) FROM qwh_meta WHERE name = 'sendAfter'"],
  ["pollAfter", "SELECT CAST(value AS BIGINT) FROM qwh_meta WHERE name = 'pollAfter'"],
];

/** One cheap read, so that an idle inbox takes no lock and writes nothing. */
export function peek(database: Database): Promise<Outlook> {
  return database.read(async (reader) => ({ heads: await readHeads(reader, QUERIES), now: await reader.clock() }));
}
