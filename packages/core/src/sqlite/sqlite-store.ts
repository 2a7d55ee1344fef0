import { resolve } from "node:path";
import { Leases } from "../store/leases.ts";
import type { Committed, Group } from "../store/operations/commit.ts";
import { bindOperations, queries, type Store, type StoreSettings } from "../store/store.ts";
import { untilSuccess } from "../support/until-success.ts";
import { writeBackup } from "./backup.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { Call } from "./messages.ts";
import { MEMORY } from "./open.ts";
import { Shuttle } from "./shuttle.ts";
import { Thread } from "./thread.ts";

/** One thread owns the writing connection, so the host's event loop never waits on the disk. Another serves queries and checkpoints. */
export function sqliteStore(file: string, { mayMigrate }: StoreSettings, onThreadDeath: (error: Error) => void): Store {
  const path = file === MEMORY ? MEMORY : resolve(file);
  // A CommonJS bundle has no `import.meta.url`.
  const settings = { path, mayMigrate, resolveFrom: import.meta.url ?? __filename };
  const leases = new Leases();
  const writer = new Thread({ ...settings, role: "writer" }, onThreadDeath, () => leases.live());
  const reader = path === MEMORY ? writer : new Thread({ ...settings, role: "reader" }, onThreadDeath);

  const shuttle = new Shuttle();
  const checkpoints = new Checkpoints(() => reader.call("checkpoint"));
  const open = untilSuccess(() => writer.call("meta"));

  /** The writer creates and migrates the file, so it goes first. */
  async function query(name: Call["name"], input: unknown): Promise<unknown> {
    await open();
    return reader.call(name, input);
  }

  return {
    ...bindOperations((name, input) => (name in queries ? query(name, input) : writer.call(name, input))),
    isConcurrent: false,
    collect: () => writer.collect(),

    async commit(group: Group): Promise<Committed> {
      const committed = (await writer.call("commit", {
        ...group,
        arrivals: shuttle.load(group.arrivals),
      })) as Committed;
      leases.follow(group, committed);
      checkpoints.count(group.arrivals);
      return committed;
    },

    backup: (target) => writeBackup(resolve(target), () => query("backup", resolve(target))),

    async close(): Promise<void> {
      // The last connection to close folds the WAL into the file.
      await reader.close();
      await writer.close();
    },
  };
}
