import { createInbox, PermanentError } from "../../dist/index.js";
import { SECRET } from "../server/route.js";
import { storeAt } from "../server/store-at.js";

export async function start({ database, concurrency, provider, tracked, write, receiveOnly }, callback) {
  if (write) await createResultsTable(database);
  let withoutContext = 0;

  const onCompleted = (payload, run) => {
    if (tracked && run.context === undefined) withoutContext++;
    if (write) run.write("INSERT INTO results VALUES (?, ?)", [payload.task.id, payload.response.sources.length]);
    return callback(payload);
  };
  const inbox = createInbox({
    database: await storeAt(database),
    secret: SECRET,
    concurrency,
    provider,
    ...(receiveOnly ? {} : { onCompleted, onFailed, onDead() {} }),
  });
  await inbox.ready();

  return {
    inbox,
    async hasWork() {
      if (withoutContext > 0) throw new Error(`${withoutContext} deliveries were not tracked. Track more keys.`);
      const { pending, running, duplicate, invalid } = (await inbox.stats()).counts;
      if (duplicate + invalid > 0)
        throw new Error(`It holds ${duplicate} duplicate and ${invalid} invalid deliveries.`);
      return pending + running > 0;
    },
    close: () => inbox.close({ timeoutMs: 1000 }),
    commands: {
      /** Calls a method of the inbox, and times it without the trip between processes. */
      async time(method, ...args) {
        const start = performance.now();
        const result = await inbox[method](...args);
        return { ms: performance.now() - start, result };
      },
      async exportAll() {
        let count = 0;
        for await (const _delivery of inbox.export()) count++;
        return count;
      },
    },
  };
}

/** Only the queries suite sends failed tasks, to have some dead deliveries to look for. */
function onFailed() {
  throw new PermanentError("The benchmark wants this one dead.");
}

async function createResultsTable(path) {
  const { default: Database } = await import("better-sqlite3");
  // Made first, the file would keep the default size of page, so the inbox creates it.
  const creator = createInbox({ database: path, secret: SECRET });
  await creator.ready();
  await creator.close();
  new Database(path).exec("CREATE TABLE results (task_id TEXT PRIMARY KEY, sources INTEGER)").close();
}
