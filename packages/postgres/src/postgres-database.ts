import { hash, randomInt } from "node:crypto";
import {
  type Database,
  type GroupWrites,
  type Locks,
  type ReadConnection,
  type Transaction,
  untilSuccess,
} from "@querying-webhooks/core/internal";
import type { Connections } from "./connections.ts";
import { Evictor } from "./evictor.ts";
import { isDeadlock, isRefusal, isServerFault, isTimeout, unavailable } from "./faults.ts";
import { isOutdated, migrate } from "./migrate.ts";
import { Session } from "./session.ts";
import { Translator } from "./translator.ts";

const MAX_TRIES = 6;
const SHARDS = 8;
const MAX_LOCK_KEY = 2 ** 31 - 1;

// Everything is local to its transaction, since PgBouncer gives the connection to someone else afterwards.
// A host that is frozen in mid-transaction loses its locks after the idle timeout.
const TIMEOUTS = settings({ statement_timeout: "10s", idle_in_transaction_session_timeout: "8s" });
// Every query of ours has an index made for it, but a new or fast-growing table has no statistics to tell the planner so.
const SETTINGS = settings({ enable_seqscan: "off", jit: "off", bytea_output: "hex" });
const DURABLE =
  "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

function settings(values: Record<string, string>): string {
  return `SELECT ${Object.entries(values).map(([name, value]) => `set_config('${name}', '${value}', true)`)}`;
}

/** The Postgres dialect. */
export class PostgresDatabase implements Database {
  readonly #connections: Connections;
  readonly #schema: string;
  readonly #mayMigrate: boolean;
  readonly #clock: (() => number) | undefined;
  readonly #translator: Translator;
  readonly #lockSpace: number;
  readonly #evictor: Evictor;
  readonly #shard = randomInt(SHARDS);
  readonly #open = untilSuccess(() => this.#migrateIfOutdated());

  /** `clock` stands in for the server's, in tests. */
  constructor(connections: Connections, schema: string, mayMigrate: boolean, clock?: () => number) {
    this.#connections = connections;
    this.#schema = schema;
    this.#mayMigrate = mayMigrate;
    this.#clock = clock;
    this.#translator = new Translator(schema);
    this.#lockSpace = hash("sha1", `querying-webhooks ${schema}`, "buffer").readUInt32BE() >>> 1;
    this.#evictor = new Evictor(this.#lockSpace);
  }

  async read<Result>(work: (reader: ReadConnection) => Promise<Result>): Promise<Result> {
    await this.#open();
    return this.#transact(null, work);
  }

  async write<Result>(
    locks: Locks,
    work: (transaction: Transaction) => Promise<Result>,
    writes: GroupWrites = [],
  ): Promise<Result> {
    await this.#open();
    return this.#transact(locks, work, writes);
  }

  async #migrateIfOutdated(): Promise<void> {
    const outdated = await this.#transact(null, (session) => isOutdated(session, this.#schema, this.#mayMigrate));
    if (outdated) await this.#transact("all", (session) => migrate(session, this.#schema));
  }

  /** `locks` is null for a read. */
  async #transact<Result>(
    locks: Locks | null,
    work: (session: Session) => Promise<Result>,
    writes: GroupWrites = [],
  ): Promise<Result> {
    const begin = `BEGIN ISOLATION LEVEL ${locks === null ? "REPEATABLE READ READ ONLY" : "READ COMMITTED"}`;
    // Nobody waits for lock -1. It shows the evictor whose transaction this is, while it holds no other lock of ours.
    const mark = `SELECT pg_advisory_xact_lock_shared(${this.#lockSpace}, -1)`;
    const hasWrites = writes.length > 0;

    for (let tries = 1; ; tries++) {
      const client = await this.#connections.borrow().catch((error) => {
        throw unavailable(this.#schema, error);
      });
      // A connection can die in the pool without a word, as in a serverless freeze, so the first try is impatient.
      const session = new Session(client, this.#translator, this.#shard, tries === 1, this.#clock);
      let isInUserWrites = hasWrites;
      let isSound = true;
      try {
        if (locks !== null && this.#evictor.isDue) await this.#evictor.evict(session);
        session.enqueue(begin, TIMEOUTS);
        if (hasWrites) {
          session.enqueue(mark);
          await session.runUserWrites(writes);
          isInUserWrites = false;
        }
        session.enqueue(SETTINGS, ...this.#lockStatements(locks));
        const result = await work(session);
        session.enqueue("COMMIT");
        await session.flush();
        return result;
      } catch (error) {
        isSound = await session.rollBack();
        if (!session.hasBegun && tries === 1) {
          if (!isSound) await this.#connections.dropBroken();
          continue;
        }
        const isFreed = isSound && isTimeout(error) && (await this.#evictor.evict(session).catch(() => false));
        if ((isFreed || isDeadlock(error)) && tries < MAX_TRIES) continue;
        // A callback's statement can also take away our rights, by setting the role.
        const isUsersFault =
          isInUserWrites && session.hasBegun
            ? error instanceof TypeError || (isSound && !isServerFault(error))
            : hasWrites && isRefusal(error);
        throw isUsersFault ? error : unavailable(this.#schema, error);
      } finally {
        this.#connections.giveBack(client, isSound);
      }
    }
  }

  /** Writers share lock 0, which `"all"` takes alone. The rest stand for task ids and keys, and are taken in order. */
  #lockStatements(locks: Locks | null): string[] {
    if (locks === null) return [];
    if (locks === "all") return [DURABLE, `SELECT pg_advisory_xact_lock(${this.#lockSpace}, 0)`];
    const keys = locks.map((lock) => (Math.abs(lock) % MAX_LOCK_KEY) + 1).sort((a, b) => a - b);
    return [
      DURABLE,
      `SELECT pg_advisory_xact_lock_shared(${this.#lockSpace}, 0),
        (SELECT count(pg_advisory_xact_lock(${this.#lockSpace}, key)) FROM unnest(CAST('{${keys}}' AS INT[])) AS key)`,
    ];
  }
}
