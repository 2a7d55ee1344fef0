import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { describe } from "vitest";
import { post } from "../support/stores.ts";
import { HOST, pgbouncerUrl, postgresUrl, stateOf, test, testOn } from "./kit.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
const SLOWLY = { timeout: 40_000, interval: 200 };

for (const [name, url] of Object.entries({ Postgres: postgresUrl, PgBouncer: pgbouncerUrl })) {
  const test = testOn(url);

  describe.skipIf(!url).concurrent(`several hosts (${name})`, () => {
    test("two that race for a key get one callback and one duplicate", async ({ store, open, expect }) => {
      const keys = [];
      const hosts = range(2).map(() => open(store, { onCompleted: ({ task }) => keys.push(task.idempotencyKey) }));
      await Promise.all(hosts.map((host) => host.ready()));

      for (const round of range(25)) {
        const task = { idempotencyKey: `key-${round}` };
        await Promise.all(hosts.map((host) => post(host, completedDelivery({ task }))));
      }

      await expect.poll(async () => (await hosts[0].stats()).counts).toMatchObject({ done: 25, duplicate: 25 });
      expect(keys.sort()).toEqual(
        range(25)
          .map((round) => `key-${round}`)
          .sort(),
      );
    });

    test("redeliveries, retries, track and replay at once lose no update", async ({ place, store, open, expect }) => {
      const table = place.table("runs");
      await place.query(`CREATE TABLE ${table} (id TEXT)`);
      const settled = [];
      const callback = ({ task }, run) => {
        if (task.id.endsWith("3") && run.attempt === 1) throw new Error("Not yet.");
        run.write(`INSERT INTO ${table} VALUES ($1)`, [task.id]);
      };
      const options = { onCompleted: callback, onFailed: callback, retry: { backoffMs: () => 0 } };
      const hosts = range(3).map(() => open(store, { ...options, onBatchSettled: ({ id }) => settled.push(id) }));
      const payloads = range(240).map((n) => (n % 10 ? completedDelivery : failedDelivery)({ task: { id: `t${n}` } }));
      let replays = 0;

      await Promise.all(
        hosts.flatMap((host, h) => [
          // Each host gets every payload, in an order of its own.
          ...range(12).map(async (lane) => {
            for (const n of range(20)) {
              const reply = await post(host, payloads[((lane * 20 + n) * [1, 7, 239][h]) % 240]);
              expect(reply.status).toBe(200);
            }
          }),
          (async () => {
            for (const b of range(4).map((n) => n * 3 + h)) {
              const tasks = range(20).map((n) => ({ taskId: `t${n * 12 + b}` }));
              await host.track(tasks, { batchId: `b${b}` });
              const count = await host.replay({ state: "done", status: "FAILED" });
              replays += count;
            }
          })(),
        ]),
      );

      await expect.poll(() => settled.length, SLOWLY).toBe(12);
      await expect
        .poll(async () => (await hosts[0].stats()).counts)
        .toMatchObject({ done: 240, pending: 0, running: 0 });
      expect(await hosts[0].stats()).toMatchObject({ redeliveries: 480, creditsCharged: 432, openTasks: 0 });
      const real = await place.query(
        `SELECT state, count(*)::INT, sum(redeliveries)::INT AS redeliveries
         FROM ${place.schema}.qwh_deliveries WHERE source = 'webhook' GROUP BY state`,
      );
      expect(real).toEqual([{ state: "done", count: 240, redeliveries: 480 }]);
      expect(await place.query(`SELECT FROM ${table}`)).toHaveLength(240 + replays);
      for (const { open, completed, failed } of (await hosts[0].batches()).items)
        expect([open, completed + failed]).toEqual([0, 20]);
      expect(new Set(settled).size).toBe(settled.length);
      expect(hosts.flatMap((host) => host.logged).filter(({ level }) => level === "error")).toEqual([]);
    });
  });
}

describe.skipIf(!postgresUrl).concurrent("a host in a process of its own", () => {
  test("exits by itself once its callback has run", async ({ place, store, open, newHost, expect }) => {
    const host = newHost(place.env, HOST, "returns");

    expect(await host.exited).toEqual([0, null]);
    expect(host.output).toBe("running\n");
    expect(await stateOf(open(store), "task")()).toBe("done");
  });

  test("killed in a callback, its delivery runs again within 15 s", async ({ place, store, open, newHost, expect }) => {
    const host = newHost(place.env, HOST, "hangs");
    await expect.poll(() => host.output).toBe("running\n");
    let rerunAt: number;
    const survivor = open(store, { onCompleted: () => (rerunAt = Date.now()) });

    host.child.kill("SIGKILL");
    const killedAt = Date.now();

    await expect.poll(stateOf(survivor, "task"), SLOWLY).toBe("done");
    expect(rerunAt - killedAt).toBeLessThan(15_000);
  });

  test("blocked for longer than a lease, its run.write gives way to the other host's", async ({
    place,
    store,
    open,
    newHost,
    expect,
  }) => {
    const table = place.table("runs");
    await place.query(`CREATE TABLE ${table} (host TEXT)`);
    const host = newHost({ ...place.env, TEST_TABLE: table }, HOST, "blocks");
    await expect.poll(() => host.output).toBe("running\n");
    const other = open(store, { onCompleted: (_, run) => run.write(`INSERT INTO ${table} VALUES ('other host')`) });
    await expect.poll(stateOf(other, "task"), SLOWLY).toBe("done");

    host.child.stdin.end("\n");

    expect(await host.exited).toEqual([0, null]);
    expect(await place.query(`SELECT host FROM ${table}`)).toEqual([{ host: "other host" }]);
  });
});
