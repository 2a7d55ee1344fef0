import Database from "better-sqlite3";

/** What a careful developer would write with better-sqlite3: one commit before the 200, and one after the callback. */
export function start({ database }, callback) {
  const db = new Database(database);
  db.pragma("page_size = 16384");
  db.pragma("journal_mode = WAL");
  db.pragma("synchronous = FULL");
  db.pragma("fullfsync = ON");
  // The mark has a table of its own, so that setting it never touches the body's pages.
  db.exec(`
    CREATE TABLE deliveries (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, body BLOB NOT NULL);
    CREATE TABLE done (id INTEGER PRIMARY KEY);
  `);
  const insert = db.prepare("INSERT INTO deliveries (key, body) VALUES (?, ?) ON CONFLICT DO NOTHING");
  const markDone = db.prepare("INSERT INTO done VALUES (?)");
  const countOpen = db.prepare("SELECT (SELECT count(*) FROM deliveries) - (SELECT count(*) FROM done)").pluck();

  return {
    accept(payload, body) {
      const { changes, lastInsertRowid } = insert.run(payload.task.idempotencyKey || payload.task.id, body);
      if (changes === 0) return;
      setImmediate(async () => {
        await callback(payload);
        markDone.run(lastInsertRowid);
      });
    },
    hasWork: () => countOpen.get() > 0,
    close: () => db.close(),
  };
}
