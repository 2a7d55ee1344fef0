import { resolve } from "node:path";
import { Leases } from "../store/leases.ts";
import type { Committed, Group } from "../store/operations/commit.ts";
import { bindOperations, queries, type Store, type StoreSettings } from "../store/store.ts";
import type { Call } from "./messages.ts";
import { MEMORY } from "./open.ts";
import { Thread } from "./thread.ts";

/** One thread owns the writing connection, so the host's event loop never waits on the disk. Another serves queries. */
export function sqliteStore(file: string, { mayMigrate }: StoreSettings, onThreadDeath: (error: Error) => void): Store {
  const path = file === MEMORY ? MEMORY : resolve(file);
  // A CommonJS bundle has no `import.meta.url`.
  const settings = { path, mayMigrate, resolveFrom: import.meta.url ?? __filename };
  const leases = new Leases();
  const writer = new Thread({ ...settings, role: "writer" }, onThreadDeath, () => leases.live());
  const reader = path === MEMORY ? writer : new Thread({ ...settings, role: "reader" }, onThreadDeath);

  let opening: Promise<unknown> | undefined;

  /** The writer creates and migrates the file, so it goes first. */
  async function query(name: Call["name"], input: unknown): Promise<unknown> {
    opening ??= writer.call("meta").catch((error) => {
      opening = undefined;
      throw error;
    });
    await opening;
    return reader.call(name, input);
  }

  return {
    ...bindOperations((name, input) => (name in queries ? query(name, input) : writer.call(name, input))),
    isConcurrent: false,

    async commit(group: Group): Promise<Committed> {
      const bytes = Buffer.allocUnsafeSlow(group.arrivals.reduce((sum, { body }) => sum + body.byteLength, 0));
      let end = 0;
      // The bodies cross in one buffer, by transfer. The originals stay, in case the group must be sent again.
      const arrivals = group.arrivals.map((arrival) => {
        const start = end;
        end += arrival.body.byteLength;
        bytes.set(arrival.body, start);
        return { ...arrival, body: bytes.subarray(start, end) };
      });
      const committed = (await writer.call("commit", { ...group, arrivals }, [bytes.buffer])) as Committed;
      leases.follow(group, committed);
      return committed;
    },

    async backup(target: string): Promise<void> {
      await query("backup", resolve(target));
    },

    async close(): Promise<void> {
      // The last connection to close folds the WAL into the file.
      await reader.close();
      await writer.close();
    },
  };
}
