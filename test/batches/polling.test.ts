import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, post } from "../support/stores.ts";
import { countsOf, finish, newApp, newProvider, newServedApp, refused, scriptedProvider, tasksOf } from "./kit.ts";

const idsOf = (count) => Array.from({ length: count }, (_, index) => ({ taskId: `task-${index}` }));
const inStatus = (status) => (request) => [200, { task: { id: request.id, status }, response: { text: "Hi" } }];

describeOnStores(
  "polling",
  (newPlace) => {
    test("does the whole job promptly where there is no webhookUrl", async () => {
      const provider = await newProvider({ failRate: 0.3 });
      const app = newApp(newPlace(), { provider });
      const { completed, failed } = await finish(app.inbox, (await app.inbox.submit(tasksOf(10))).batchId);

      expect([app.completed.length, app.failed.length, completed + failed]).toEqual([completed, failed, 10]);
      expect(provider.tasks.filter(({ webhook }) => webhook)).toEqual([]);
      expect(app.failed[0].error.code).toBe("ENGINE_TIMEOUT");
      expect(await app.inbox.stats()).toMatchObject({ recoveredByPoll: 10, lastWebhookAt: null });
    });

    test("brings every result to a receiver that was down for the whole retry schedule", async () => {
      const provider = await newProvider({ speed: 1200 });
      const place = newPlace();
      const down = await newServedApp(place, { provider, background: false });
      down.isDown = true;
      const { batchId } = await down.inbox.submit(tasksOf(10));
      await down.inbox.tick();
      await provider.idle();
      expect(provider.tasks).toMatchObject(Array(10).fill({ webhookAttempts: 5, acknowledged: false, polls: 0 }));

      const back = await newServedApp(place, { provider, pollAfterMs: 100 });
      expect(await finish(back.inbox, batchId)).toEqual({ completed: 10 });
      expect(back.completed.map(({ context }) => context.index).sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
      expect(provider.requests).toMatchObject({ submits: 10, polls: 10 });
    });

    test("leaves a task alone until pollAfterMs, even in reconcile", async () => {
      const provider = await scriptedProvider(inStatus("COMPLETED"));
      const place = newPlace();
      const options = { provider, webhookUrl: provider.url, background: false };
      const { inbox } = newApp(place, options);
      await inbox.track(idsOf(3));

      expect(await inbox.reconcile()).toEqual({ polled: 0, recovered: 0, failed: 0 });
      const eager = newApp(place, { ...options, pollAfterMs: 0 });
      expect(await eager.inbox.reconcile()).toEqual({ polled: 3, recovered: 3, failed: 0 });
    });

    test("lets a later webhook fill in the credits, and run nothing", async () => {
      const provider = await scriptedProvider(inStatus("COMPLETED"));
      const { inbox, completed, settled } = newApp(newPlace(), { provider, pollAfterMs: 0 });
      const { batchId } = await inbox.track(idsOf(1));
      await finish(inbox, batchId);
      expect((await inbox.get("task-0")).payload).toEqual({
        task: { id: "task-0", status: "COMPLETED" },
        credits: null,
        response: { text: "Hi" },
      });

      const webhook = completedDelivery({ task: { id: "task-0" }, credits: { creditsCharged: 1.25 } });
      await post(inbox, webhook);
      await post(inbox, webhook);
      await inbox.idle();
      expect([(await inbox.batch(batchId)).creditsCharged, (await inbox.stats()).creditsCharged]).toEqual([1.25, 1.25]);
      expect((await inbox.get("task-0")).payload.credits.creditsCharged).toBe(1.25);
      expect([completed.length, settled.length]).toEqual([1, 1]);
    });

    test("takes the credits from cloro's poll, and leaves its echoed URL", async () => {
      const provider = await newProvider({ dialect: "cloro", dropRate: 1 });
      const app = await newServedApp(newPlace(), { provider, pollAfterMs: 50 });
      await finish(app.inbox, (await app.inbox.submit(tasksOf(2))).batchId);

      expect(app.settled).toMatchObject([{ completed: 2, creditsCharged: 2.5 }]);
      expect(JSON.stringify(app.completed)).not.toContain(app.webhookUrl);
    });

    test("shares the tasks between processes, so that none is polled twice", async () => {
      const provider = await scriptedProvider(inStatus("COMPLETED"));
      const place = newPlace();
      const apps = [1, 2].map(() => newApp(place, { provider, background: false }));
      await apps[0].inbox.track(idsOf(60));
      await Promise.all(apps.map(({ inbox }) => inbox.reconcile()));

      expect(provider.requests.map(({ id }) => id).sort()).toEqual(
        idsOf(60)
          .map(({ taskId }) => taskId)
          .sort(),
      );
    });

    test("is polite with 2,000 open tasks", async () => {
      const provider = await scriptedProvider(inStatus("PROCESSING"));
      const { inbox } = newApp(newPlace(), { provider, pollAfterMs: 0 });
      await inbox.track(idsOf(2000));
      await expect.poll(() => provider.requests.length).toBeGreaterThan(20);

      expect(provider.requests[20].at - provider.requests[0].at).toBeGreaterThanOrEqual(950);
    });

    test("backs off from a task that is still running, and waits when told to", async () => {
      const script = [inStatus("QUEUED"), () => refused(503, "BUSY", { retryAfterSec: 1 }), inStatus("COMPLETED")];
      const provider = await scriptedProvider((request, count) => script[count - 1](request));
      const { inbox } = newApp(newPlace(), { provider, pollAfterMs: 0 });

      expect(await finish(inbox, (await inbox.track(idsOf(1))).batchId)).toEqual({ completed: 1 });
      const [first, second, third] = provider.requests.map(({ at }) => at);
      expect(second - first).toBeGreaterThanOrEqual(240);
      expect(third - second).toBeGreaterThanOrEqual(990);
    });

    test("goes on after the deadline, and a late result changes only the counts", async () => {
      let status = "PROCESSING";
      const provider = await scriptedProvider((request) => inStatus(status)(request));
      const { inbox, completed, failed, settled } = newApp(newPlace(), { provider, pollAfterMs: 0 });
      const { batchId } = await inbox.track([{ taskId: "slow", context: "mine" }], { deadlineMs: 50 });
      expect(await finish(inbox, batchId)).toEqual({ missing: 1 });
      expect(failed).toMatchObject([{ task: { id: "slow" }, error: { code: "MISSING" }, context: "mine" }]);

      status = "COMPLETED";
      await expect.poll(() => countsOf(inbox, batchId)).toEqual({ completed: 1 });
      await inbox.idle();
      expect(completed).toMatchObject([{ context: "mine", batchId }]);
      expect(settled).toMatchObject([{ missing: 1 }]);
      expect((await inbox.get("slow")).payload.task.status).toBe("COMPLETED");
    });
  },
  ["SQLite", "Postgres"],
);
