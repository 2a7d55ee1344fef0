import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { postgresStore } from "querying-webhooks/postgres";

// A place is where one test keeps its inbox. Every kind has the same shape, so a suite can run on each:
//   database   the inbox's option
//   env        the same for a child process, which reads it with `databaseFromEnv`
//   query      runs the test's own SQL, with $1 parameters, and gives the rows
//   table      the full name of a table of the test's own
//   remove     cleans up

export function sqlitePlace() {
  const folder = mkdtempSync(join(tmpdir(), "qwh-"));
  const path = join(folder, "inbox.db");
  return {
    kind: "sqlite",
    folder,
    path,
    database: path,
    env: { TEST_DATABASE: path },
    table: (name) => name,
    async query(sql, params = []) {
      const connection = new Sqlite(path, { timeout: 10_000 });
      try {
        const statement = connection.prepare(sql);
        const bindings = Object.fromEntries(params.map((value, index) => [index + 1, value]));
        if (statement.reader) return statement.all(bindings);
        statement.run(bindings);
        return [];
      } finally {
        connection.close();
      }
    },
    remove: async () => rmSync(folder, { recursive: true, force: true }),
  };
}

export function postgresPlace(connectionString) {
  const schema = `test_${randomBytes(6).toString("hex")}`;
  const query = async (sql, params = []) => {
    const client = new pg.Client(connectionString);
    await client.connect();
    try {
      return (await client.query(sql, params)).rows;
    } finally {
      await client.end();
    }
  };
  return {
    kind: "postgres",
    connectionString,
    schema,
    database: postgresStore({ connectionString, schema }),
    env: { TEST_DATABASE: connectionString, TEST_SCHEMA: schema },
    table: (name) => `${schema}_${name}`,
    query,
    // The whole server is thrown away afterwards.
    remove: async () => {},
  };
}
