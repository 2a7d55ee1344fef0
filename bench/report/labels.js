export const FRAMEWORK_LABELS = { express: "Express", hono: "Hono" };
export const STORE_LABELS = { sqlite: "SQLite", postgres: "Postgres" };
