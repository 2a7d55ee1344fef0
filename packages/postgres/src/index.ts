export { type PostgresPool, type PostgresStoreOptions, postgresStore } from "./postgres-store.ts";
