import { existsSync } from "node:fs";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test, vi } from "vitest";
import { newInbox, newPlace, post } from "../support/stores.ts";
import { countsOf, describeOnDialects, newGate, postTasks } from "./support.ts";

describeOnDialects("the end of an inbox", (newPlace) => {
  test("close() waits for running callbacks, starts no more, and answers 503", async () => {
    const place = newPlace();
    const observer = newInbox(place);
    const gate = newGate();
    const inbox = newInbox(place, { onCompleted: () => gate.opened, concurrency: 1 });
    await postTasks(inbox, "running", "waiting");
    const onClosed = vi.fn();

    const closing = inbox.close({ timeoutMs: 60_000 }).then(onClosed);

    const answer = await post(inbox, completedDelivery());
    expect([answer.status, answer.headers.has("retry-after")]).toEqual([503, true]);
    expect(await countsOf(observer)).toEqual({ running: 1, pending: 1 });
    expect(onClosed).not.toHaveBeenCalled();
    gate.open();
    await closing;
    expect(await countsOf(observer)).toEqual({ done: 1, pending: 1 });
  });

  test("close() aborts what outlasts its limit, and hands it back at no cost of an attempt", async () => {
    const place = newPlace();
    const runs = [];
    const onCompleted = (_, run) => {
      runs.push(run);
      return new Promise((_resolve, reject) => run.signal.addEventListener("abort", () => reject(run.signal.reason)));
    };
    const inbox = newInbox(place, { onCompleted, retry: { maxAttempts: 1 } });
    await postTasks(inbox, "one");
    await expect.poll(() => runs).toHaveLength(1);

    await inbox.close({ timeoutMs: 20 });

    expect(runs[0].signal.reason.name).toBe("AbortError");
    expect(await newInbox(place).get("one")).toMatchObject({ state: "pending", attempts: 0, errors: [] });
    const next = newInbox(place, { onCompleted() {} });
    await next.idle();
    expect(await next.get("one")).toMatchObject({ state: "done", attempts: 1 });
  });

  test("close() in a burst keeps all that it acknowledged, and leaves nothing running", async () => {
    const place = newPlace();
    const inbox = newInbox(place, { onCompleted: () => void inbox.close() });
    const sendUntilRefused = async () => {
      let count = 0;
      while ((await post(inbox, completedDelivery())).status === 200) count++;
      return count;
    };

    const counts = await Promise.all(Array.from({ length: 30 }, sendUntilRefused));
    await inbox.close();

    const { done, pending = 0, ...others } = await countsOf(newInbox(place));
    expect(done + pending).toBe(counts.reduce((sum, count) => sum + count));
    expect(others).toEqual({});
  });

  test("work() and idle() end with it, and later calls say that it is closed", async () => {
    const inbox = newInbox(newPlace(), { onCompleted: () => new Promise(() => {}) });
    await postTasks(inbox, "hung");
    const waits = [inbox.work(), inbox.idle()];

    await Promise.all([inbox.close({ timeoutMs: 20 }), inbox.close(), ...waits]);

    await expect(inbox.stats()).rejects.toThrow(/closed/);
  });

  test("close() may come before the store has opened", async () => {
    const inbox = newInbox(newPlace(), { onCompleted() {} });

    await expect(Promise.all([inbox.work(), inbox.close()])).resolves.toEqual([undefined, undefined]);
  });
});

test("close() folds SQLite's WAL into the file", async () => {
  const place = newPlace();
  const inbox = newInbox(place, { onCompleted() {} });
  await postTasks(inbox, "one");
  await inbox.stats();

  await inbox.close();

  expect(existsSync(`${place.path}-wal`)).toBe(false);
});
