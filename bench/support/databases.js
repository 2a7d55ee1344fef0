import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { freePort, startPostgres } from "../../test/support/postgres-server.ts";
import { flags } from "../flags.js";
import { program } from "./programs.js";
import { defer, temporaryFolder } from "./scope.js";

/** Room enough that no contender waits for a checkpoint. Durability is left as it comes: every commit is flushed. */
const POSTGRES_SETTINGS = { shared_buffers: "1GB", max_wal_size: "4GB" };

/** A new, empty database that lasts as long as the scope. Resolves with its path or URL. */
export function newDatabase(store, env) {
  return { sqlite: newSqlite, postgres: newPostgres, redis: newRedis }[store](env);
}

function newSqlite() {
  return join(temporaryFolder(), "bench.db");
}

async function newPostgres() {
  program("postgres");
  const server = await startPostgres({ ...POSTGRES_SETTINGS, ...flags.postgres });
  defer(server.remove);
  return server.url;
}

async function newRedis(env) {
  const port = await freePort();
  const settings = {
    port,
    bind: "127.0.0.1",
    dir: temporaryFolder(),
    appendonly: "yes",
    appendfsync: "always",
    // Snapshots and rewrites of the log would take the processor from it.
    save: "",
    "auto-aof-rewrite-percentage": 0,
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const child = spawn(program("redis-server"), args, { env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  defer(() => child.kill("SIGKILL") && exited);

  let log = "";
  for await (const chunk of child.stdout.iterator({ destroyOnReturn: false })) {
    log += chunk;
    if (log.includes("Ready to accept connections")) return `redis://127.0.0.1:${port}`;
  }
  throw new Error(`redis-server did not start:\n${log}`);
}
