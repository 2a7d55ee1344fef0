import { postgresStore } from "querying-webhooks/postgres";

/** The `database` option of a child process that was given a place's `env`. */
export function databaseFromEnv({ TEST_DATABASE, TEST_SCHEMA } = process.env) {
  return TEST_SCHEMA ? postgresStore({ connectionString: TEST_DATABASE, schema: TEST_SCHEMA }) : TEST_DATABASE;
}
