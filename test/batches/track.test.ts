import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, post } from "../support/stores.ts";
import { countsOf, finish, newApp, scriptedProvider } from "./kit.ts";

const result = (id, idempotencyKey, task = {}) => completedDelivery({ task: { id, idempotencyKey, ...task } });
const yesterday = () => ({ createdAt: new Date(Date.now() - 24 * 3_600_000).toISOString() });

describeOnStores("track", (newPlace) => {
  test("gives a result its context by id or by key, else the batch's, and an untracked one none", async () => {
    const { inbox, completed, failed } = newApp(newPlace(), { concurrency: 1 });
    const tasks = [{ taskId: "a", context: 0 }, { idempotencyKey: "key-b", context: null }, { taskId: "c" }];
    const { batchId } = await inbox.track(tasks, { context: "shared" });
    await post(inbox, result("stranger", "other"));
    await post(inbox, result("a", null));
    await post(inbox, result("b", "key-b"));
    await post(inbox, failedDelivery({ task: { id: "c" } }));

    expect(await finish(inbox, batchId)).toEqual({ completed: 2, failed: 1 });
    expect([...completed, ...failed].map((call) => [call.task.id, call.context, call.batchId])).toEqual([
      ["stranger", undefined, undefined],
      ["a", 0, batchId],
      ["b", null, batchId],
      ["c", "shared", batchId],
    ]);
  });

  test("polls a member only once a second call has given its id", async () => {
    const provider = await scriptedProvider(({ id }) => [200, { task: { id, status: "COMPLETED" }, response: {} }]);
    const { inbox, completed } = newApp(newPlace(), { provider, background: false });
    const keys = ["a", "b"].map((name) => ({ idempotencyKey: `key-${name}`, context: name }));
    await inbox.track(keys, { batchId: "run" });
    await post(inbox, result("a", "key-a"));
    expect(await inbox.tick()).toMatchObject({ polled: 0, ran: 1 });

    const ids = ["a", "b"].map((name) => ({ idempotencyKey: `key-${name}`, taskId: name }));
    expect(await inbox.track(ids, { batchId: "run" })).toEqual({ batchId: "run", created: false });
    expect(await inbox.tick()).toMatchObject({ polled: 1, recovered: 1 });
    expect(await countsOf(inbox, "run")).toEqual({ completed: 2 });
    expect(completed.map(({ context }) => context)).toEqual(["a", "b"]);
  });

  test("takes ids a few at a time, but no other keys and no second id", async () => {
    const { inbox } = newApp(newPlace());
    const track = (...tasks) => inbox.track(tasks, { batchId: "run" });
    await track({ idempotencyKey: "a" }, { idempotencyKey: "b" });
    await track({ idempotencyKey: "b", taskId: "2" });

    await expect(track({ idempotencyKey: "a" })).rejects.toThrow("other tasks");
    await expect(track({ idempotencyKey: "a", taskId: "1" }, { idempotencyKey: "c" })).rejects.toThrow("other tasks");
    await expect(track({ idempotencyKey: "b", taskId: "3" })).rejects.toThrow("other tasks");
    expect((await inbox.tasks({ batchId: "run" })).items.map(({ taskId }) => taskId)).toEqual([null, "2"]);
  });

  test("attaches results that came first, and runs none of them again", async () => {
    const { inbox, completed, settled } = newApp(newPlace());
    await post(inbox, result("a", null));
    await post(inbox, result("b", "key-b"));
    await post(inbox, failedDelivery({ task: { id: "c", idempotencyKey: "key-c" } }));
    await inbox.idle();
    const { batchId } = await inbox.track([{ taskId: "a" }, { idempotencyKey: "key-b" }, { idempotencyKey: "key-c" }]);

    expect(await finish(inbox, batchId)).toEqual({ completed: 2, failed: 1 });
    expect(completed).toMatchObject([{ context: undefined }, { context: undefined }]);
    expect(settled).toMatchObject([{ creditsCharged: 4 }]);
    expect((await inbox.tasks({ batchId, state: "failed" })).items[0].reason.code).toBe("ENGINE_TIMEOUT");
  });

  test("gives its context to a result that came first and has yet to run", async () => {
    const place = newPlace();
    const { inbox, completed } = newApp(place, { background: false });
    await post(inbox, result("a", "key"));
    await inbox.track([{ idempotencyKey: "key", context: "in time" }]);
    await inbox.tick();

    expect(completed).toMatchObject([{ context: "in time" }]);
  });

  test("attaches by key neither yesterday's result nor another batch's", async () => {
    const { inbox } = newApp(newPlace());
    await post(inbox, result("old", "daily", yesterday()));
    await inbox.track([{ idempotencyKey: "taken" }]);
    await post(inbox, result("theirs", "taken"));
    const { batchId } = await inbox.track([{ idempotencyKey: "daily" }, { idempotencyKey: "taken" }]);
    await inbox.idle();
    expect(await countsOf(inbox, batchId)).toEqual({ open: 2 });

    await post(inbox, result("today", "daily"));
    await post(inbox, result("paid twice", "taken"));
    expect(await finish(inbox, batchId)).toEqual({ completed: 1, duplicate: 1 });
  });

  test("goes by the completed delivery of an id with both statuses", async () => {
    const { inbox, settled } = newApp(newPlace());
    const { batchId } = await inbox.track([{ taskId: "a" }, { taskId: "b" }]);
    for (const build of [failedDelivery, completedDelivery]) await post(inbox, build({ task: { id: "a" } }));
    for (const build of [completedDelivery, failedDelivery]) await post(inbox, build({ task: { id: "b" } }));

    expect(await finish(inbox, batchId)).toEqual({ completed: 2 });
    expect(settled).toHaveLength(1);
  });
});
