import { startPgBouncer, startPostgres } from "./postgres-server.ts";
import { findProgram } from "./programs.ts";

const OPTIONAL_PROGRAMS = {
  initdb: "the tests on Postgres",
  pgbouncer: "the tests through PgBouncer",
  strace: "the power-loss test",
  prlimit: "the full-disk tests",
  chromium: "the dashboard's tests in a browser",
};

/** Starts the servers that the suites share, and says what is skipped for want of a program. CI skips nothing. */
export default async function setup(project) {
  const skipped = Object.entries(OPTIONAL_PROGRAMS)
    .filter(([program]) => !findProgram(program))
    .map(([program, tests]) => `Skipped ${tests}: ${program} is not installed.`);
  if (skipped.length > 0 && process.env.REQUIRE_ALL_TESTS) throw new Error(skipped.join("\n"));

  const postgres = findProgram("initdb") && (await startPostgres());
  const pgbouncer = postgres && findProgram("pgbouncer") && (await startPgBouncer(postgres));
  project.provide("postgresUrl", postgres?.url);
  project.provide("pgbouncerUrl", pgbouncer?.url);

  return async () => {
    await pgbouncer?.remove();
    await postgres?.remove();
    for (const line of skipped) console.log(line);
  };
}
