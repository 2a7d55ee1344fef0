import { chosen } from "../flags.js";
import { startServer } from "../server/start.js";
import { newDatabase } from "../support/databases.js";
import { installPeers, program } from "../support/programs.js";

export const CONCURRENCY = 50;

/**
 * A contender is a file in this folder whose `start(settings, callback)` resolves with:
 * - `accept(payload, body)`, which resolves once the delivery is on disk; or an `inbox` to mount
 * - `hasWork()`, which asks the store whether any delivery is not yet marked as done
 * - `close()`
 */
export const CONTENDERS = {
  inbox: { label: "querying-webhooks" },
  "hand-written": { label: "Hand-written SQLite", isPeer: true },
  bullmq: { label: "BullMQ", isPeer: true, store: "redis", packages: ["bullmq", "ioredis"] },
  "pg-boss": { label: "pg-boss", isPeer: true, packages: ["pg-boss"] },
  "graphile-worker": { label: "graphile-worker", isPeer: true, packages: ["graphile-worker"] },
  ceiling: { label: "Ceiling" },
  defaults: { label: "Default options", settings: { contender: "inbox", concurrency: undefined } },
  tracked: { label: "Tracked tasks", settings: { contender: "inbox", tracked: true } },
  write: { label: "A `run.write` in each callback", settings: { contender: "inbox", write: true } },
  full: { label: "A full store", settings: { contender: "inbox" } },
};

export const RIVALS = {
  sqlite: ["inbox", "hand-written", "bullmq"],
  postgres: ["inbox", "pg-boss", "graphile-worker"],
};

/** Those of `names` that the flags choose. It fails now, not minutes into a run, if one lacks a program. */
export function prepareContenders(names, store) {
  const ready = chosen("contenders", Object.keys(CONTENDERS)).filter((name) => names.includes(name));
  program("wrk");
  if (store === "postgres") program("postgres");
  if (ready.includes("bullmq")) program("redis-server");
  installPeers(ready.flatMap((name) => CONTENDERS[name].packages ?? []));
  return ready;
}

/** Starts a server for each name. On Postgres they share one database; `databases` holds any that exist already. */
export async function startContenders(names, { title, store, framework, env, databases = {} }) {
  const shared = store === "postgres" ? await newDatabase(store) : undefined;
  const servers = [];
  for (const name of names) {
    const database = databases[name] ?? shared ?? (await newDatabase(CONTENDERS[name].store ?? store, env));
    const settings = { contender: name, concurrency: CONCURRENCY, ...CONTENDERS[name].settings };
    const server = await startServer({ name: `${title} ${framework} ${name}`, framework, env, database, ...settings });
    servers.push({ ...server, tracked: settings.tracked });
  }
  return servers;
}
