import { deferred, waitUpTo } from "@querying-webhooks/core/internal";
import type pg from "pg";

export const CONNECT_TIMEOUT_MS = 8000;
/** A live connection answers a statement that has nothing to wait for within this. */
export const PROMPT_MS = 2000;
const END_TIMEOUT_MS = 500;
const NO_CONNECTION = `no connection within ${CONNECT_TIMEOUT_MS / 1000} s: the server does not answer, or the pool is all in use`;

/** Lends out a pool's connections, and never gives one back in the middle of a transaction. */
export class Connections {
  readonly #pool: pg.Pool;
  readonly #isOwnPool: boolean;
  readonly #lent = new Set<pg.PoolClient>();
  readonly #waiting = new Set<() => void>();
  // Whoever uses a broken connection next gets its error. With no listener at all, the error would end the process.
  readonly #ignore = (): void => {};
  #isClosed = false;

  constructor(pool: pg.Pool, isOwnPool: boolean) {
    this.#pool = pool.on("error", this.#ignore);
    this.#isOwnPool = isOwnPool;
  }

  /** The wait is bounded here, since an app's pool waits for ever by default, and so does any pool that has been ended. */
  async borrow(): Promise<pg.PoolClient> {
    if (this.#isClosed) throw new Error("the inbox is closed");
    const { promise, resolve, reject } = deferred<pg.PoolClient>();
    const giveUp = (): void => {
      this.#waiting.delete(giveUp);
      reject(new Error(this.#isClosed ? "the inbox is closed" : NO_CONNECTION));
    };
    this.#waiting.add(giveUp);
    this.#pool.connect().then((client) => {
      if (!this.#waiting.delete(giveUp)) return client.release();
      this.#lent.add(client.on("error", this.#ignore));
      resolve(client);
    }, reject);
    const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
    return promise.finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(giveUp);
    });
  }

  giveBack(client: pg.PoolClient, isSound: boolean): void {
    if (!this.#lent.delete(client)) return;
    if (isSound) client.off("error", this.#ignore);
    client.release(!isSound);
  }

  /** Drops the idle connections that do not answer. Whatever broke one has usually broken them all. */
  async dropBroken(): Promise<void> {
    const probe = async (): Promise<void> => {
      const client = await this.borrow();
      await client.query({ text: "SELECT", query_timeout: PROMPT_MS } as pg.QueryConfig).then(
        () => this.giveBack(client, true),
        () => this.giveBack(client, false),
      );
    };
    await Promise.allSettled(Array.from({ length: this.#pool.idleCount }, probe));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const giveUp of this.#waiting) giveUp();
    for (const client of this.#lent) this.giveBack(client, false);
    if (this.#isOwnPool) await waitUpTo(END_TIMEOUT_MS, this.#pool.end());
    else this.#pool.off("error", this.#ignore);
  }
}
