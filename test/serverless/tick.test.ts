import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { createInbox } from "querying-webhooks";
import { completedDelivery, startProvider } from "querying-webhooks/testing";
import { describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { postgresPlace, sqlitePlace } from "../support/places.ts";
import { describeOnStores, post, SECRET } from "../support/stores.ts";
import { newFunction, STORES } from "./kit.ts";

const NOTHING = { sent: 0, polled: 0, recovered: 0, missing: 0, ran: 0, pruned: 0 };
const TASK = { taskType: "GEMINI", payload: { prompt: "?" } };
const delivery = (id) => completedDelivery({ task: { id } });

describeOnStores(
  "tick",
  (newPlace) => {
    test("with nothing due, counts nothing", async () => {
      expect(await newFunction(newPlace(), { onCompleted() {} }).tick()).toEqual(NOTHING);
    });

    test("runs a backlog, and the next one prunes it", async () => {
      const inbox = newFunction(newPlace(), { onCompleted() {}, retentionMs: 0 });
      await Promise.all(Array.from({ length: 25 }, (_, n) => post(inbox, delivery(`task-${n}`))));

      const [first, second] = [await inbox.tick(), await inbox.tick()];

      expect([first.ran, second.ran, first.pruned + second.pruned]).toEqual([25, 0, 25]);
      expect(await inbox.get("task-0")).toMatchObject({ state: "done", payload: undefined });
    });

    test("claims no more than it has slots for, however quick the callbacks", async () => {
      const counts = [];
      const inbox = newFunction(newPlace(), { onCompleted() {}, concurrency: 2 });
      await Promise.all(Array.from({ length: 60 }, (_, n) => post(inbox, delivery(`task-${n}`))));

      const ticking = inbox.tick();
      do counts.push((await inbox.stats()).counts);
      while (counts.at(-1).done < 60);
      await ticking;

      expect(Math.max(...counts.map(({ running }) => running))).toBeLessThanOrEqual(2);
    });

    test("leaves a retry that is not yet due", async () => {
      const retry = { backoffMs: () => 3_600_000 };
      const inbox = newFunction(newPlace(), { onCompleted: () => Promise.reject(new Error("No.")), retry });
      await post(inbox, delivery("task"));

      expect([await inbox.tick(), await inbox.tick()]).toEqual([{ ...NOTHING, ran: 1 }, NOTHING]);
    });

    test("sends what submit stored, polls for the results and settles the batch", async () => {
      const provider = await startProvider({ taskMs: 300 });
      onTestFinished(() => provider.close());
      const onBatchSettled = vi.fn();
      const options = {
        onCompleted() {},
        onBatchSettled,
        provider: { apiKey: provider.apiKey, baseUrl: provider.url },
      };
      const inbox = newFunction(newPlace(), options);
      const { batchId } = await inbox.submit([TASK, TASK, TASK]);
      expect(provider.requests.submits).toBe(0);

      const total = await inbox.tick();
      expect(total.sent).toBe(3);
      await expect
        .poll(async () => {
          for (const [name, count] of Object.entries(await inbox.tick())) total[name] += count;
          return onBatchSettled.mock.calls.length;
        })
        .toBe(1);

      expect(total).toMatchObject({ sent: 3, polled: provider.requests.polls, recovered: 3, ran: 4 });
      expect(await inbox.batch(batchId)).toMatchObject({ settled: true, completed: 3 });
    });

    test("reports a task that has reached its deadline", async () => {
      const onFailed = vi.fn();
      const inbox = newFunction(newPlace(), { onFailed });
      await inbox.track([{ taskId: "task" }], { deadlineMs: 1 });

      await expect.poll(async () => (await inbox.tick()).missing).toBe(1);

      expect(onFailed.mock.calls.map(([{ error }]) => error.code)).toEqual(["MISSING"]);
    });

    test("ends in its time, and runs callbacks, while the provider does not answer", async () => {
      const silent = createServer(() => {}).listen(0, "127.0.0.1");
      onTestFinished(() => silent.close().closeAllConnections());
      await once(silent, "listening");
      const provider = { apiKey: "key", baseUrl: `http://127.0.0.1:${silent.address().port}` };
      const inbox = newFunction(newPlace(), { onCompleted() {}, provider });
      await inbox.submit([TASK]);
      await post(inbox, delivery("task"));

      expect(await inbox.tick({ timeoutMs: 1500 })).toEqual({ ...NOTHING, ran: 1 });
      expect((await inbox.stats()).unsentTasks).toBe(1);
    });

    test("an attempt that it cuts short counts, so a callback that is too slow ends dead", async () => {
      const signals = [];
      const onDead = vi.fn();
      const onCompleted = (_, { signal }) => new Promise(() => signals.push(signal));
      const inbox = newFunction(newPlace(), { onCompleted, onDead, retry: { maxAttempts: 2 } });
      await post(inbox, delivery("task"));

      await inbox.tick({ timeoutMs: 1000 });
      await expect.poll(() => inbox.get("task")).toMatchObject({ state: "pending", attempts: 1 });
      await inbox.tick({ timeoutMs: 1000 });

      await expect.poll(() => onDead).toHaveBeenCalledOnce();
      expect(await inbox.get("task")).toMatchObject({
        state: "dead",
        lastError: expect.stringMatching(/tick's timeoutMs/),
      });
      expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    });

    test("two at once, in two functions, run each delivery once", async () => {
      const place = newPlace();
      const onCompleted = vi.fn();
      const functions = [1, 2].map(() => newFunction(place, { onCompleted, concurrency: 2 }));
      await Promise.all(Array.from({ length: 30 }, () => post(functions[0], completedDelivery())));

      const [a, b] = await Promise.all(functions.map((inbox) => inbox.tick()));

      expect([a.ran + b.ran, onCompleted.mock.calls.length]).toEqual([30, 30]);
    });
  },
  STORES,
);

describe.concurrent("tick recovers the delivery of a function that was killed", () => {
  const places = {
    SQLite: sqlitePlace,
    Postgres: inject("postgresUrl") && (() => postgresPlace(inject("postgresUrl"))),
  };
  for (const [store, newPlace] of Object.entries(places)) {
    test.skipIf(!newPlace)(store, async ({ expect, onTestFinished }) => {
      const place = newPlace();
      onTestFinished(() => place.remove());
      const env = { ...process.env, ...place.env, QUERYING_WEBHOOKS_SECRET: SECRET };
      const killed = promisify(execFile)(process.execPath, [join(import.meta.dirname, "killed.js")], { env });
      await expect(killed).rejects.toMatchObject({ signal: "SIGKILL" });
      const inbox = createInbox({ database: place.database, secret: SECRET, background: false, onCompleted() {} });
      onTestFinished(() => inbox.close());

      await expect.poll(async () => (await inbox.tick()).ran, { interval: 500 }).toBe(1);

      expect(await inbox.get("task")).toMatchObject({ state: "done", attempts: 2 });
    });
  }
});
