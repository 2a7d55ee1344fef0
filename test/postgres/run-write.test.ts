import { completedDelivery } from "querying-webhooks/testing";
import { describe } from "vitest";
import { post } from "../support/stores.ts";
import { pgbouncerUrl, postgresUrl, stateOf, testOn } from "./kit.ts";

const delivery = (id) => completedDelivery({ task: { id } });

/** An inbox with one attempt, whose callbacks all end at once, so that their writes share a commit. */
async function runTogether({ open, store }, callbacks) {
  const ids = Object.keys(callbacks);
  const receiver = open(store);
  for (const id of ids) await post(receiver, delivery(id));
  return open(store, { retry: { maxAttempts: 1 }, onCompleted: ({ task }, run) => callbacks[task.id]?.(run) });
}

for (const [name, url] of Object.entries({ Postgres: postgresUrl, PgBouncer: pgbouncerUrl })) {
  const test = testOn(url).extend({
    table: async ({ place }, use) => {
      const table = place.table("notes");
      await place.query(
        `CREATE TABLE ${table} (id TEXT PRIMARY KEY, next TEXT REFERENCES ${table} INITIALLY DEFERRED)`,
      );
      await use(table);
    },
    lock: async ({ place, table, newClient }, use) => {
      const holder = await newClient(url);
      await holder.query(`BEGIN; LOCK TABLE ${table}`);
      await use({
        waiters: () => place.query(`SELECT FROM pg_locks WHERE relation = '${table}'::REGCLASS AND NOT granted`),
        release: () => holder.query("COMMIT"),
      });
    },
  });

  describe.skipIf(!url).concurrent(`run.write (${name})`, () => {
    test("takes $1 parameters of every kind, and leaves a ? alone", async ({ place, open, store, expect }) => {
      const table = place.table("kinds");
      await place.query(`CREATE TABLE ${table} (a TEXT, b BYTEA, c TIMESTAMPTZ, d JSONB, e INT[], f BIGINT, g BOOL)`);
      const values = ["it's qwh_meta", Buffer.from([0, 255]), new Date(0), { k: [1] }, [1, 2], 2n ** 60n];
      const sql = `INSERT INTO ${table} VALUES ($1, $2, $3, $4, $5, $6, CAST($4 AS JSONB) ? 'k')`;

      const inbox = await runTogether({ open, store }, { task: (run) => run.write(sql, values) });

      await expect.poll(stateOf(inbox, "task")).toBe("done");
      const rows = await place.query(`SELECT * FROM ${table}`);
      expect(rows.map(Object.values)).toEqual([[...values.slice(0, -1), String(2n ** 60n), true]]);
    });

    test("stores values that convert themselves as pg does", async ({ place, open, store, table, expect }) => {
      class Money {
        #amount = "5.00";
        toPostgres() {
          return this.#amount;
        }
      }
      const values = [
        new Money(),
        { toPostgres: () => "literal" },
        { url: new URL("http://a.example/") },
        [new Money()],
      ];
      const sql = `INSERT INTO ${table} VALUES ($1), ($2), ($3), ($4)`;

      const inbox = await runTogether({ open, store }, { task: (run) => run.write(sql, values) });

      await expect.poll(stateOf(inbox, "task")).toBe("done");
      const stored = (await place.query(`SELECT id FROM ${table}`)).map(({ id }) => id);
      expect(stored).toEqual(["5.00", "literal", '{"url":"http://a.example/"}', '{"5.00"}']);
    });

    test("a group does not wait for one member's lock", async ({ open, store, table, lock, expect }) => {
      const inbox = await runTogether(
        { open, store },
        { free: (run) => run.write("SELECT 1"), blocked: (run) => run.write(`INSERT INTO ${table} VALUES ('a')`) },
      );

      // Sooner than the statement timeout, which would also break up the group.
      await expect.poll(stateOf(inbox, "free"), { timeout: 9000 }).toBe("done");
      await lock.release();
      await expect.poll(() => inbox.get("blocked")).toMatchObject({ state: "done", attempts: 1 });
    });

    test("a faulty statement costs only its own attempt", async ({ place, open, store, table, expect }) => {
      const circular = {};
      circular.self = circular;
      const faults = {
        "too few": [`INSERT INTO ${table} VALUES ($1, $2)`, ["a"], /supplies 1 parameters/],
        "too many": [`INSERT INTO ${table} VALUES ($1)`, ["b", "c"], /supplies 2 parameters/],
        named: [`INSERT INTO ${table} VALUES ($1)`, { id: "d" }, /parameters are an array/],
        circular: [`INSERT INTO ${table} VALUES ($1)`, [circular], /circular/],
        deferred: [`INSERT INTO ${table} VALUES ('e', 'nobody')`, [], /foreign key/],
        smuggled: ["SELECT 1; COMMIT", [], /multiple commands/],
        internal: ["DO 'BEGIN RAISE internal_error; END'", [], /internal_error/],
        memory: ["DO 'BEGIN RAISE out_of_memory; END'", [], /out_of_memory/],
        limit: ["DO 'BEGIN RAISE configuration_limit_exceeded; END'", [], /limit_exceeded/],
        role: ["SELECT set_config('role', 'pg_monitor', true)", [], /permission denied/],
      };
      const callbacks = Object.entries({ ...faults, innocent: ["SELECT 1"] }).map(([id, [sql, params]]) => [
        id,
        (run) => {
          run.write(`INSERT INTO ${table} VALUES ($1)`, [id]);
          run.write(sql, params);
        },
      ]);

      const inbox = await runTogether({ open, store }, Object.fromEntries(callbacks));

      await expect.poll(async () => (await inbox.stats()).counts).toMatchObject({ done: 1, dead: 10 });
      for (const [id, [, , cause]] of Object.entries(faults)) expect((await inbox.get(id)).lastError).toMatch(cause);
      expect(await place.query(`SELECT id FROM ${table}`)).toEqual([{ id: "innocent" }]);
    });

    test("a statement that waits for a lock holds up no delivery, redelivery or track", async ({
      open,
      store,
      table,
      lock,
      expect,
    }) => {
      const write = (run) => run.write(`INSERT INTO ${table} VALUES ('blocked')`);
      const inbox = await runTogether({ open, store }, { blocked: write });
      await expect.poll(lock.waiters).toHaveLength(1);

      expect((await post(inbox, delivery("blocked"))).status).toBe(200);
      await inbox.track([{ taskId: "other" }]);
      expect((await post(inbox, delivery("other"))).status).toBe(200);
      await expect.poll(stateOf(inbox, "other")).toBe("done");

      await lock.release();
      await expect.poll(stateOf(inbox, "blocked")).toBe("done");
    });

    test("a statement that runs for longer than a lease fails alone", async ({ open, store, table, expect }) => {
      const inbox = await runTogether(
        { open, store },
        {
          slow: (run) => run.write("SELECT pg_sleep(60)"),
          innocent: (run) => run.write(`INSERT INTO ${table} VALUES ('innocent')`),
        },
      );

      await expect
        .poll(async () => (await inbox.stats()).counts, { timeout: 40_000, interval: 250 })
        .toMatchObject({ done: 1, dead: 1 });
      expect((await inbox.get("slow")).lastError).toMatch(/statement timeout/);
      expect(await inbox.get("innocent")).toMatchObject({ attempts: 1, errors: [] });
    });

    test("writes are undone if their claim is lost while they run", async ({
      place,
      open,
      store,
      table,
      lock,
      expect,
    }) => {
      const write = (id) => (run) => run.write(`INSERT INTO ${table} VALUES ($1)`, [id]);
      const inbox = await runTogether({ open, store }, { lost: write("lost"), kept: write("kept") });
      await expect.poll(lock.waiters).toHaveLength(1);

      await place.query(`UPDATE ${place.schema}.qwh_deliveries SET token = token + 1 WHERE task_id = 'lost'`);
      await lock.release();
      await inbox.close();

      expect(await place.query(`SELECT id FROM ${table}`)).toEqual([{ id: "kept" }]);
    });
  });
}
