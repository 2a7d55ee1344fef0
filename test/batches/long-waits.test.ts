import { expect, onTestFinished, test } from "vitest";
import { batchToSubmit, batchToTrack } from "../../packages/core/src/provider/new-batch.ts";
import { pollSchedule } from "../../packages/core/src/provider/poller.ts";
import { clockedStore, HOUR, KEY_WINDOW_MS } from "../contract/clocked-store.ts";
import { describeOnStores } from "../support/stores.ts";
import { tasksOf } from "./kit.ts";

describeOnStores("a batch, over a day and more", (newPlace) => {
  function newStore() {
    const store = clockedStore(newPlace());
    onTestFinished(() => store.close());
    return {
      ...store,
      open: (batch) => store.openBatch({ ...batch, watched: true, keyWindowMs: KEY_WINDOW_MS }),
      async runCallbacks() {
        const { claims } = await store.commit({ slots: 10 });
        const outcome = { kind: "done", writes: [] };
        await store.commit({ settlements: claims.map(({ id, token }) => ({ id, token, outcome })) });
      },
    };
  }

  test("polls a missing task at growing gaps, for as long as the provider keeps its result", async () => {
    const store = newStore();
    const schedule = pollSchedule(5 * 60_000, true);
    const start = store.clock.now;
    await store.open(batchToTrack([{ taskId: "a" }], { deadlineMs: HOUR / 4 }));

    const minutes = [];
    for (const minute of [4, 5, 9, 10, 15, 20, 23, 24 * 60, 24 * 60 + 29, 24 * 60 + 30, 26 * 60]) {
      store.clock.now = start + minute * 60_000;
      await store.expire({ afterLastPoll: false });
      const polls = await store.claimPolls({ limit: 4, firstAfterMs: schedule.firstAfterMs });
      await store.recordPolls({ outcomes: polls, schedule, waitMs: 0 });
      if (polls.length > 0) minutes.push(minute);
    }
    expect(minutes).toEqual([5, 10, 15, 23, 24 * 60, 24 * 60 + 30]);
  });

  test("keeps missing tasks for a late result, and then prunes them though nothing polls", async () => {
    const store = newStore();
    const track = (...tasks) => store.open(batchToTrack(tasks, { batchId: "run", deadlineMs: HOUR }));
    const isKeptAfter = async (hours) => {
      store.clock.now += hours * HOUR;
      await store.expire({ afterLastPoll: false });
      await store.runCallbacks();
      await store.runCallbacks();
      await store.prune({ payloadMs: 0, recordMs: 0 });
      return (await store.batch("run")) !== undefined;
    };
    await track({ taskId: "a" }, { idempotencyKey: "k" });
    expect(await isKeptAfter(2)).toBe(true);
    await track({ idempotencyKey: "k", taskId: "b" });

    expect(await isKeptAfter(24)).toBe(true);
    expect(await isKeptAfter(2)).toBe(false);
  });

  test("sends a task again after a crash, but not once its key may have been freed", async () => {
    const store = newStore();
    await store.open(batchToSubmit(tasksOf(1), { batchId: "run", deadlineMs: 48 * HOUR }));
    const sends = await store.claimSends(1);
    expect(await store.claimSends(1)).toEqual([]);

    store.clock.now += 15_000;
    expect(await store.claimSends(1)).toEqual(sends);
    store.clock.now += 23 * HOUR;
    expect(await store.claimSends(1)).toEqual([]);
    await store.runCallbacks();
    expect(await store.batch("run")).toMatchObject({ missing: 1, settled: true });
  });
});
