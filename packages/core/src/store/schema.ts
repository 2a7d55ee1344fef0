/** The few words of the schema that differ by dialect. */
export interface ColumnTypes {
  /** An integer primary key that the store assigns. */
  id: string;
  int: string;
  bytes: string;
}

/** Forward-only: a released migration never changes. Times are epoch milliseconds, and credits are millionths. */
export function migrations({ id, int, bytes }: ColumnTypes): string[] {
  return [
    `
CREATE TABLE qwh_meta (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
);

CREATE TABLE qwh_deliveries (
  id ${id},
  source TEXT NOT NULL,
  task_id TEXT NOT NULL,
  task_hash ${int} NOT NULL,
  status TEXT NOT NULL,
  task_type TEXT NOT NULL,
  key TEXT,
  key_hash ${int},
  holds_key ${int} NOT NULL,
  created_at ${int} NOT NULL,
  received_at ${int} NOT NULL,
  callback TEXT,
  state TEXT NOT NULL,
  queue TEXT,
  queue_at ${int} NOT NULL,
  token ${int},
  attempts ${int} NOT NULL,
  interruptions ${int} NOT NULL,
  alone ${int} NOT NULL,
  started_at ${int},
  finished_at ${int},
  redeliveries ${int} NOT NULL,
  credits ${int},
  batch_id TEXT,
  member_id ${int},
  errors TEXT
);
CREATE INDEX qwh_deliveries_by_task ON qwh_deliveries (task_hash);
CREATE INDEX qwh_deliveries_by_key ON qwh_deliveries (key_hash, holds_key) WHERE key_hash IS NOT NULL;
CREATE INDEX qwh_deliveries_by_queue ON qwh_deliveries (queue, queue_at, id) WHERE queue IS NOT NULL;
CREATE INDEX qwh_deliveries_by_kind ON qwh_deliveries (state, status, task_type, id);
CREATE INDEX qwh_deliveries_by_batch ON qwh_deliveries (batch_id, id) WHERE batch_id IS NOT NULL;

CREATE TABLE qwh_payloads (
  id ${int} PRIMARY KEY,
  context TEXT,
  body ${bytes} NOT NULL
);

CREATE TABLE qwh_batches (
  id TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  watched ${int} NOT NULL,
  created_at ${int} NOT NULL,
  deadline_at ${int} NOT NULL,
  cancelled_at ${int},
  settled_at ${int},
  notice_id ${int},
  credits ${int} NOT NULL,
  open ${int} NOT NULL,
  completed ${int} NOT NULL,
  failed ${int} NOT NULL,
  duplicate ${int} NOT NULL,
  dead ${int} NOT NULL,
  missing ${int} NOT NULL,
  rejected ${int} NOT NULL,
  cancelled ${int} NOT NULL
);
CREATE INDEX qwh_batches_by_age ON qwh_batches (created_at, id);
CREATE INDEX qwh_batches_by_settlement ON qwh_batches (settled_at);

CREATE TABLE qwh_batch_contexts (
  id TEXT PRIMARY KEY,
  context TEXT NOT NULL
);

CREATE TABLE qwh_tasks (
  id ${id},
  batch_id TEXT NOT NULL,
  task_id TEXT,
  task_hash ${int},
  task_type TEXT NOT NULL,
  key TEXT,
  key_hash ${int},
  state TEXT NOT NULL,
  outcome TEXT,
  delivery_id ${int},
  queue TEXT,
  queue_at ${int} NOT NULL,
  deadline_at ${int},
  sent_at ${int},
  unanswered_sends ${int} NOT NULL,
  reason TEXT,
  request TEXT,
  context TEXT
);
CREATE INDEX qwh_tasks_by_task ON qwh_tasks (task_hash) WHERE task_hash IS NOT NULL;
CREATE INDEX qwh_tasks_by_key ON qwh_tasks (key_hash) WHERE key_hash IS NOT NULL;
CREATE INDEX qwh_tasks_by_queue ON qwh_tasks (queue, queue_at, id) WHERE queue IS NOT NULL;
CREATE INDEX qwh_tasks_by_deadline ON qwh_tasks (deadline_at) WHERE deadline_at IS NOT NULL;
CREATE INDEX qwh_tasks_by_batch ON qwh_tasks (batch_id, id);

CREATE TABLE qwh_totals (
  metric TEXT NOT NULL,
  label TEXT NOT NULL,
  shard ${int} NOT NULL,
  value ${int} NOT NULL,
  PRIMARY KEY (metric, label, shard)
);

CREATE TABLE qwh_activity (
  minute ${int} NOT NULL,
  shard ${int} NOT NULL,
  received ${int} NOT NULL,
  done ${int} NOT NULL,
  retried ${int} NOT NULL,
  dead ${int} NOT NULL,
  PRIMARY KEY (minute, shard)
);
`,
  ];
}

export const SCHEMA_VERSION_SQL = "SELECT value FROM qwh_meta WHERE name = 'schemaVersion'";

/** The SQL that brings a database from version `found` up to date, or null if it is. Throws if it must not be used. */
export function upgradeScript(types: ColumnTypes, found: number, mayMigrate: boolean): string | null {
  const steps = migrations(types);
  if (found === steps.length) return null;
  if (!(found < steps.length)) {
    throw new Error(
      `it has schema version ${found}, from a newer release, and this release reads up to ${steps.length}. Upgrade querying-webhooks`,
    );
  }
  if (!mayMigrate) {
    throw new Error(
      found === 0
        ? "it holds no inbox. Check its name, or start the app once to create it"
        : `it has schema version ${found}, and this release needs ${steps.length}. Start the app once to migrate it`,
    );
  }
  return `${steps.slice(found).join("")}
INSERT INTO qwh_meta (name, value) VALUES ('schemaVersion', '${steps.length}')
  ON CONFLICT (name) DO UPDATE SET value = excluded.value;`;
}
