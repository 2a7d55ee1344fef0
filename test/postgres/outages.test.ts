import { inspect } from "node:util";
import pg from "pg";
import { completedDelivery } from "querying-webhooks/testing";
import { describe } from "vitest";
import { PASSWORD, startPostgres } from "../support/postgres-server.ts";
import { post } from "../support/stores.ts";
import { postgresUrl, stateOf, test } from "./kit.ts";

const PROVIDER_TIMEOUT_MS = 30_000;
const delivery = (id) => completedDelivery({ task: { id } });

// Vitest fails the run on any uncaught error, so each of these also shows that the host does not crash.
describe.skipIf(!postgresUrl).concurrent("outages", () => {
  for (const kind of ["our pool", "the app's pool"]) describe(`with ${kind}`, () => outages(kind));
});

describe.skipIf(!postgresUrl).concurrent("a host that falls silent in the middle of a statement", () => {
  const WAIT = { timeout: 40_000, interval: 250 };

  async function stalling({ store, open, newProxy }, text, options) {
    const proxy = await newProxy(postgresUrl);
    proxy.stallAt(text);
    return [open({ ...store, connectionString: proxy.url }, options), proxy];
  }

  test("does not keep a redelivery from another host", async ({ store, open, newProxy, expect }) => {
    const [silent, proxy] = await stalling({ store, open, newProxy }, "stall here");
    const payload = completedDelivery({ response: { text: "stall here" } });
    void post(silent, payload);
    await expect.poll(() => proxy.isSilent).toBe(true);

    const healthy = open(store);
    await expect.poll(async () => (await post(healthy, payload)).status, WAIT).toBe(200);
  });

  test("does not keep the deliveries that it was claiming", async ({ store, open, newProxy, expect }) => {
    await post(open(store), delivery("locked"));
    // The state is a parameter of the update that claims the row.
    const [, proxy] = await stalling({ store, open, newProxy }, '"state":"running"', { onCompleted() {} });
    await expect.poll(() => proxy.isSilent).toBe(true);

    await expect.poll(stateOf(open(store, { onCompleted() {} }), "locked"), WAIT).toBe("done");
  });

  test("does not keep the rows that its run.write had locked", async ({ place, store, open, newProxy, expect }) => {
    const table = place.table("once");
    await place.query(`CREATE TABLE ${table} (id INT PRIMARY KEY)`);
    const onCompleted = (_, run) => {
      run.write(`INSERT INTO ${table} VALUES (1)`);
      run.write("SELECT CAST($1 AS TEXT)", ["stall here"]);
    };
    const [silent, proxy] = await stalling({ store, open, newProxy }, "stall here", { onCompleted });
    await post(silent, delivery("writing"));
    await expect.poll(() => proxy.isSilent).toBe(true);

    await expect.poll(stateOf(open(store, { onCompleted }), "writing"), WAIT).toBe("done");
  });
});

function outages(kind) {
  /** The app's pool is as most apps make it: with no timeouts, and no listener for errors. */
  function storeAt(connectionString, { schema }) {
    if (kind === "our pool") return { connectionString, schema };
    return { pool: new pg.Pool({ connectionString }), schema };
  }

  async function expectOutage({ expect }, inbox, begin, end) {
    await begin();
    const startedAt = Date.now();
    const reply = await post(inbox, delivery("during"));
    expect([reply.status, reply.headers.has("retry-after")]).toEqual([503, true]);
    expect(Date.now() - startedAt).toBeLessThan(PROVIDER_TIMEOUT_MS);

    await end();
    await expect.poll(async () => (await post(inbox, delivery("during"))).status, { timeout: 30_000 }).toBe(200);
    await expect.poll(stateOf(inbox, "during")).toBe("done");
    expect(inbox.logged).toContainEqual(expect.objectContaining({ level: "error" }));
    expect(inspect(inbox.logged)).not.toContain(PASSWORD);
  }

  async function finish(inbox, { pool }) {
    await inbox.close();
    void pool?.on("error", () => {}).end();
  }

  test("a crash loses no 200, even with synchronous_commit=off", async ({ place, open, expect, onTestFinished }) => {
    // Left to itself, this server would keep a commit in memory for 10 s.
    const server = await startPostgres({ synchronous_commit: "off", wal_writer_delay: "10s" });
    onTestFinished(() => server.remove());
    const store = storeAt(server.url, place);
    const inbox = open(store, { onCompleted() {} });
    expect((await post(inbox, delivery("before"))).status).toBe(200);

    await expectOutage({ expect }, inbox, server.crash, server.start);

    await expect.poll(stateOf(inbox, "before")).toBe("done");
    await finish(inbox, store);
  });

  test.for(["open", "new"])(
    "a silent network gives 503 on %s connections, then recovers",
    async (age, { place, open, newProxy, expect }) => {
      const proxy = await newProxy(postgresUrl);
      proxy.isSilent = age === "new";
      const store = storeAt(proxy.url, place);
      const inbox = open(store, { onCompleted() {} });
      if (age === "open") await Promise.all([inbox.stats(), inbox.stats(), inbox.stats()]);

      await expectOutage(
        { expect },
        inbox,
        () => (proxy.isSilent = true),
        () => (proxy.isSilent = false),
      );
      await finish(inbox, store);
    },
  );

  test("connections that are cut under load lose nothing, and each write commits once", async ({
    place,
    open,
    newProxy,
    expect,
  }) => {
    const table = place.table("runs");
    await place.query(`CREATE TABLE ${table} (id TEXT)`);
    const proxy = await newProxy(postgresUrl);
    const store = storeAt(proxy.url, place);
    const inbox = open(store, {
      onCompleted: ({ task }, run) => run.write(`INSERT INTO ${table} VALUES ($1)`, [task.id]),
    });
    const ids = Array.from({ length: 60 }, (_, n) => String(n));

    for (const id of ids) {
      if (id % 4 === 0) setTimeout(proxy.cut, id % 7);
      await expect.poll(async () => (await post(inbox, delivery(id))).status).toBe(200);
    }

    await expect.poll(async () => (await inbox.stats()).counts.done, { timeout: 40_000, interval: 200 }).toBe(60);
    expect((await place.query(`SELECT id FROM ${table}`)).map(({ id }) => id).sort()).toEqual(ids.sort());
    await finish(inbox, store);
  });

  test.for(["forget", "mute"])(
    "connections that died in the pool cost no 503 (%s)",
    async (death, { place, open, newProxy, expect }) => {
      const proxy = await newProxy(postgresUrl);
      const store = storeAt(proxy.url, place);
      const inbox = open(store, { background: false });
      await Promise.all(Array.from({ length: 10 }, () => inbox.stats()));

      proxy[death]();

      expect((await post(inbox, delivery("thawed"))).status).toBe(200);
      await finish(inbox, store);
    },
  );

  test("close() ends the calls that wait for a silent server", async ({ place, open, newProxy, expect }) => {
    const proxy = await newProxy(postgresUrl);
    proxy.isSilent = true;
    const store = storeAt(proxy.url, place);
    const inbox = open(store);
    const ready = inbox.ready().catch((error) => error.message);

    await finish(inbox, store);

    expect(await ready).toMatch(/the inbox is closed/);
  });
}
