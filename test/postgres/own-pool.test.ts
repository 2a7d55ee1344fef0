import pg from "pg";
import { completedDelivery } from "querying-webhooks/testing";
import { describe, expect, vi } from "vitest";
import { post } from "../support/stores.ts";
import { postgresUrl, stateOf, test } from "./kit.ts";

// Before the package loads, as an app's database module would.
await vi.hoisted(async () => {
  const { types } = (await import("pg")).default;
  for (const type of ["BOOL", "BYTEA", "INT4", "INT8", "TEXT"])
    types.setTypeParser(types.builtins[type], (text) => ({ text }));
});

describe.skipIf(!postgresUrl)("the app's own pg", () => {
  test("its type parsers neither affect the inbox nor are changed by it", async ({ place, open, newPool }) => {
    const pool = newPool({ connectionString: postgresUrl });
    const inbox = open({ pool, schema: place.schema }, { onCompleted() {} });
    const payload = completedDelivery({ task: { id: "task" } });

    await post(inbox, payload);

    await expect.poll(() => inbox.get("task")).toMatchObject({ state: "done", attempts: 1, payload });
    expect((await pool.query("SELECT 1::BIGINT AS one")).rows).toEqual([{ one: { text: "1" } }]);
  });

  test("its pool, even of one connection, is enough, and is left open and as it was", async ({ place, open }) => {
    const pool = new pg.Pool({ connectionString: postgresUrl, max: 1 });
    const settings = async () => (await pool.query("SHOW ALL")).rows;
    const before = await settings();
    const inbox = open({ pool, schema: place.schema }, { onCompleted: (_, run) => run.write("SELECT 1") });
    await post(inbox, completedDelivery({ task: { id: "task" } }));
    await expect.poll(stateOf(inbox, "task")).toBe("done");

    await inbox.close();

    expect(await settings()).toEqual(before);
    expect([pool.idleCount, pool.listenerCount("error")]).toEqual([1, 0]);
    await pool.end();
  });
});
