import { waitUpTo } from "@querying-webhooks/core/internal";
import type pg from "pg";

const END_TIMEOUT_MS = 500;

/** Lends out a pool's connections, and never gives one back in the middle of a transaction. */
export class Connections {
  readonly #pool: pg.Pool;
  readonly #isOwnPool: boolean;
  readonly #lent = new Set<pg.PoolClient>();
  // Whoever uses a broken connection next gets its error. With no listener at all, the error would end the process.
  readonly #ignore = (): void => {};
  #isClosed = false;

  constructor(pool: pg.Pool, isOwnPool: boolean) {
    this.#pool = pool.on("error", this.#ignore);
    this.#isOwnPool = isOwnPool;
  }

  async borrow(): Promise<pg.PoolClient> {
    if (this.#isClosed) throw new Error("the inbox is closed");
    const client = await this.#pool.connect();
    this.#lent.add(client.on("error", this.#ignore));
    return client;
  }

  giveBack(client: pg.PoolClient, isSound: boolean): void {
    if (!this.#lent.delete(client)) return;
    if (isSound) client.off("error", this.#ignore);
    client.release(!isSound);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const client of this.#lent) this.giveBack(client, false);
    if (this.#isOwnPool) await waitUpTo(END_TIMEOUT_MS, this.#pool.end());
    else this.#pool.off("error", this.#ignore);
  }
}
