/** The `database` option for a path or a URL. A process on SQLite never loads `pg`. */
export async function storeAt(database) {
  if (!database.startsWith("postgres:")) return database;
  const { postgresStore } = await import("../../dist/postgres.js");
  return postgresStore({ connectionString: database });
}
