import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, post, SECRET } from "../support/stores.ts";
import {
  accepted,
  countsOf,
  finish,
  newApp,
  newProvider,
  newServedApp,
  refused,
  scriptedProvider,
  tasksOf,
  untilSent,
} from "./kit.ts";

describeOnStores("submit", (newPlace) => {
  test("sends each task once, and gives each result its context", async () => {
    const provider = await newProvider({ failRate: 0.3, repeatRate: 0.5, reorderRate: 0.3, delayMs: 50 });
    const app = await newServedApp(newPlace(), { provider });
    const tasks = tasksOf(20, (index) => (index === 0 ? { idempotencyKey: "mine", priority: 5 } : {}));

    const { batchId, created } = await app.inbox.submit(tasks, { context: { customer: "acme" } });
    const counts = await finish(app.inbox, batchId);

    const failed = provider.tasks.filter(({ status }) => status === "FAILED").length;
    expect({ created, ...counts }).toEqual({ created: true, completed: 20 - failed, failed });
    expect(provider.requests).toMatchObject({ submits: 20, polls: 0 });
    expect(new Set(provider.tasks.map((task) => task.idempotencyKey)).size).toBe(20);
    expect(provider.tasks[0]).toMatchObject({
      idempotencyKey: "mine",
      priority: 5,
      webhook: { url: `${app.webhookUrl}/${SECRET}` },
    });
    const calls = [...app.completed, ...app.failed];
    expect(calls).toHaveLength(20);
    for (const { id, payload } of provider.tasks) {
      const call = calls.find(({ task }) => task.id === id);
      expect([`question ${call.context.index}`, call.batchId]).toEqual([payload.prompt, batchId]);
    }
    expect(app.settled).toMatchObject([
      { id: batchId, settled: true, context: { customer: "acme" }, creditsCharged: provider.creditsCharged, ...counts },
    ]);
  });

  test("commits before it sends, and keeps the context from the provider", async () => {
    const provider = await scriptedProvider((_, count) => accepted(`id-${count}`));
    const place = newPlace();
    const first = newApp(place, { provider, background: false });
    await first.inbox.submit(tasksOf(1, () => ({ idempotencyKey: "k" })));
    await first.inbox.close();
    expect(provider.requests).toEqual([]);

    expect(await newApp(place, { provider, background: false }).inbox.tick()).toMatchObject({ sent: 1 });
    expect(provider.requests[0].task).toEqual({
      taskType: "PERPLEXITY",
      payload: { prompt: "question 0" },
      idempotencyKey: "k",
    });
  });

  test("gives a webhook that beats the reply its context", async () => {
    const provider = await scriptedProvider(async ({ task: { idempotencyKey } }) => {
      await post(app.inbox, completedDelivery({ task: { id: "fast", idempotencyKey } }));
      await app.inbox.idle();
      return accepted("fast");
    });
    const app = newApp(newPlace(), { provider });
    const { batchId } = await app.inbox.submit(tasksOf(1));

    expect(await finish(app.inbox, batchId)).toEqual({ completed: 1 });
    await app.inbox.close();
    expect(app.completed).toMatchObject([{ context: { index: 0 }, batchId }]);
    expect(provider.requests).toHaveLength(1);
  });

  test("gives an early webhook to the batch that tries a failed key again, though the provider's clock is slow", async () => {
    const createdAt = new Date(Date.now() - 60_000).toISOString();
    const provider = await scriptedProvider(async (_, count) => {
      const task = { id: `try-${count}`, idempotencyKey: "k", createdAt };
      await post(app.inbox, count === 1 ? failedDelivery({ task }) : completedDelivery({ task }));
      return accepted(task.id);
    });
    const app = newApp(newPlace(), { provider });
    for (const batchId of ["first", "second"]) {
      await app.inbox.submit(
        tasksOf(1, () => ({ idempotencyKey: "k" })),
        { batchId },
      );
      await finish(app.inbox, batchId);
    }

    expect(await countsOf(app.inbox, "first")).toEqual({ failed: 1 });
    expect(await countsOf(app.inbox, "second")).toEqual({ completed: 1 });
  });

  test("sends again under the same key after a cut reply, and adopts the id in the 409", async () => {
    const provider = await newProvider({ cutRate: 1 });
    const app = newApp(newPlace(), { provider, pollAfterMs: 0 });
    const { batchId } = await app.inbox.submit(tasksOf(1));
    await expect.poll(() => provider.requests.cut).toBeGreaterThan(0);
    provider.update({ cutRate: 0 });

    expect(await finish(app.inbox, batchId)).toEqual({ completed: 1 });
    expect(provider.requests.refused).toBeGreaterThan(0);
    expect(provider.tasks).toMatchObject([{ id: app.completed[0].task.id }]);
  });

  test("rejects a task whose key names a task of another batch", async () => {
    const provider = await newProvider();
    const app = await newServedApp(newPlace(), { provider });
    const tasks = tasksOf(1, () => ({ idempotencyKey: "k" }));
    await finish(app.inbox, (await app.inbox.submit(tasks)).batchId);
    const { batchId } = await app.inbox.submit(tasks);

    expect(await finish(app.inbox, batchId)).toEqual({ rejected: 1 });
    expect(app.failed).toMatchObject([{ batchId, context: { index: 0 }, error: { code: "RESOURCE_ALREADY_EXISTS" } }]);
    expect(app.failed[0].task.id).not.toBe(provider.tasks[0].id);
    expect(app.completed).toHaveLength(1);
  });

  test("takes no stale answer from a batch that has been pruned", async () => {
    const provider = await newProvider();
    const place = newPlace();
    const app = await newServedApp(place, { provider });
    const tasks = tasksOf(1, () => ({ idempotencyKey: "k" }));
    const old = await app.inbox.submit(tasks);
    await finish(app.inbox, old.batchId);
    await newApp(place, { background: false, retentionMs: 0 }).inbox.tick();
    expect(await app.inbox.batch(old.batchId)).toBeUndefined();

    expect(await finish(app.inbox, (await app.inbox.submit(tasks)).batchId)).toEqual({ rejected: 1 });
  });

  test("hands a task that is refused for good to onFailed, and sends the rest", async () => {
    const provider = await newProvider();
    const app = await newServedApp(newPlace(), { provider });
    const payloads = [{}, { prompt: "ice", country: "AQ" }, { prompt: "fine" }];
    const { batchId } = await app.inbox.submit(tasksOf(3, (index) => ({ payload: payloads[index] })));

    expect(await finish(app.inbox, batchId)).toEqual({ rejected: 2, completed: 1 });
    expect(provider.requests.submits).toBe(3);
    const { items } = await app.inbox.tasks({ batchId, state: "rejected" });
    expect(items.map(({ reason }) => reason.code)).toEqual(["VALIDATION_ERROR", "REGION_UNSUPPORTED"]);
    expect(app.failed.toSorted((a, b) => a.context.index - b.context.index)).toMatchObject(
      items.map(({ reason, context }) => ({ task: { id: expect.any(String) }, error: reason, context })),
    );
  });

  test("keeps trying a task with an unknown error, behind the others", async () => {
    let isMended = false;
    const provider = await scriptedProvider(({ task }) =>
      task.priority && !isMended ? refused(400, "NEVER_SEEN_BEFORE") : accepted(task.idempotencyKey),
    );
    const { inbox, failed } = newApp(newPlace(), { provider, webhookUrl: provider.url });
    await inbox.submit(tasksOf(3, (index) => (index === 0 ? { priority: 1 } : {})));

    await expect.poll(async () => (await inbox.stats()).unsentTasks).toBe(1);
    isMended = true;
    await untilSent(inbox);
    expect(failed).toEqual([]);
  });

  test("waits as long as Retry-After says, in every process", async () => {
    const provider = await scriptedProvider(({ task }, count) =>
      count === 1 ? [...refused(429, "PLAN_CONCURRENCY_LIMIT"), { "retry-after": "1" }] : accepted(task.idempotencyKey),
    );
    const place = newPlace();
    const options = { provider, webhookUrl: provider.url };
    const first = newApp(place, { ...options, background: false });
    await first.inbox.submit(tasksOf(2));
    await first.inbox.tick({ timeoutMs: 1000 });
    await untilSent(newApp(place, options).inbox);

    const [turnedAway, next] = provider.requests;
    expect(next.at - turnedAway.at).toBeGreaterThanOrEqual(990);
    expect(next.task).toEqual(turnedAway.task);
  });

  test("works through a plan that allows two tasks at once", async () => {
    const provider = await newProvider({ concurrencyLimit: 2, dialect: "cloro", taskMs: 150 });
    const app = await newServedApp(newPlace(), { provider });

    expect(await finish(app.inbox, (await app.inbox.submit(tasksOf(5))).batchId)).toEqual({ completed: 5 });
    expect(app.logged("error")).toEqual([]);
  });

  test("changes nothing when it is repeated, and refuses other tasks under the same batchId", async () => {
    const provider = await newProvider();
    const app = await newServedApp(newPlace(), { provider });
    const submit = (tasks) => app.inbox.submit(tasks, { batchId: "run" });

    const receipts = await Promise.all([submit(tasksOf(3)), submit(tasksOf(3).reverse())]);
    expect(receipts.map(({ created }) => created).sort()).toEqual([false, true]);
    await expect(submit(tasksOf(4))).rejects.toThrow('batch "run" already exists with other tasks');
    await expect(app.inbox.track([{ taskId: "a" }], { batchId: "run" })).rejects.toThrow("other tasks");
    await finish(app.inbox, "run");

    expect(await submit(tasksOf(3))).toEqual({ batchId: "run", created: false });
    expect(app.logged("warn").at(-1)).toMatchObject({ batchId: "run", message: expect.stringContaining("settled") });
    expect(provider.requests.submits).toBe(3);
    expect(app.settled).toHaveLength(1);
  });

  test("cancel drops the tasks that are not yet sent, and the rest still run", async () => {
    const provider = await newProvider({ credits: 2.5 });
    const app = await newServedApp(newPlace(), { provider });
    const { batchId } = await app.inbox.submit(tasksOf(6));
    await expect.poll(async () => (await app.inbox.stats()).pause).not.toBeNull();

    // One of the four may be in the middle of being turned away, and is dropped when that ends.
    expect(await app.inbox.cancel(batchId)).toBeGreaterThanOrEqual(3);
    expect(await finish(app.inbox, batchId)).toEqual({ completed: 2, cancelled: 4 });
    expect(await app.inbox.cancel(batchId)).toBe(0);
    expect([app.failed.length, app.settled.length]).toEqual([0, 1]);
    await expect(app.inbox.cancel("nope")).rejects.toThrow('there is no batch "nope"');
  });

  test("cancel spares a task that is on its way, since it may be paid for", async () => {
    let cancelled: number;
    const provider = await scriptedProvider(async () => {
      cancelled = await inbox.cancel("run");
      return accepted("paid");
    });
    const { inbox } = newApp(newPlace(), { provider, webhookUrl: provider.url });
    await inbox.submit(tasksOf(3), { batchId: "run" });
    await untilSent(inbox);
    await post(inbox, completedDelivery({ task: { id: "paid" } }));

    expect(await finish(inbox, "run")).toEqual({ completed: 1, cancelled: 2 });
    expect(cancelled).toBe(2);
  });
});
