import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { parseArrival } from "../payload/arrival.ts";
import { SqliteDatabase } from "../sqlite/sqlite-database.ts";
import { Engine } from "./engine.ts";

afterEach(() => vi.useRealTimers());

test("a clock that jumps forward, as after a laptop's sleep, ends no lease", async () => {
  vi.useFakeTimers({ toFake: ["Date", "performance", "setTimeout", "clearTimeout"] });
  const settings = { path: ":memory:", role: "writer", mayMigrate: true, resolveFrom: import.meta.url };
  const database = new SqliteDatabase(settings);
  const engine = new Engine(database);
  onTestFinished(() => database.close());
  const demand = { callbacks: ["completed"], slots: 1, isIdle: false, maxAttempts: 10, timeoutMs: 300_000 };
  const claimsOf = async (arrivals) =>
    (await engine.run("commit", { arrivals, settlements: [], keyWindowMs: 0, demand })).claims;
  const { arrival } = parseArrival(Buffer.from('{"task":{"id":"one","status":"COMPLETED"}}'), "webhook");
  expect(await claimsOf([arrival])).toHaveLength(1);

  vi.setSystemTime(Date.now() + 3_600_000);

  expect(await claimsOf([])).toEqual([]);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(await claimsOf([])).toEqual([]);
});
