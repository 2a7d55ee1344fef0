import { setTimeout } from "node:timers/promises";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, post } from "../support/stores.ts";
import { accepted, countsOf, finish, newApp, refused, scriptedProvider, tasksOf, untilSent } from "./kit.ts";

const inStatus = (id, status) => [200, { task: { id, status }, response: {} }];
const hang = () => new Promise(() => {});
const idsOf = (count) => Array.from({ length: count }, (_, index) => ({ taskId: `task-${index}` }));
const isFirst = (task) => task.payload.prompt === "question 0";
const underOneKey = (prompt) => tasksOf(1, () => ({ idempotencyKey: "k", payload: { prompt } }));

describeOnStores(
  "a provider in trouble",
  (newPlace) => {
    /** Its webhooks never come, and no poll falls due by itself. */
    async function newWaitingApp(answer, options = {}) {
      const provider = await scriptedProvider(answer);
      return { ...newApp(newPlace(), { provider, webhookUrl: provider.url, ...options }), provider };
    }

    test("is polled once more before a task is called missing", async () => {
      const { inbox, provider } = await newWaitingApp(({ id }) =>
        inStatus(id, id === "task-0" ? "QUEUED" : "COMPLETED"),
      );
      const { batchId } = await inbox.track(idsOf(20), { deadlineMs: 1 });

      expect(await inbox.waitForBatch(batchId)).toMatchObject({ completed: 19, missing: 1 });
      expect(provider.requests).toHaveLength(20);
    });

    test("cannot put off a deadline by hanging", async () => {
      const { inbox, provider } = await newWaitingApp(hang);
      const { batchId } = await inbox.track(idsOf(20), { deadlineMs: 1 });

      expect(await finish(inbox, batchId)).toEqual({ missing: 20 });
      expect(provider.requests).toHaveLength(4);
      await inbox.close({ timeoutMs: 0 });
    });

    test("is waited for in a tick while it makes progress, and no longer", async () => {
      const { inbox, provider } = await newWaitingApp(
        (_, count) => ([2, 4].includes(count) ? accepted(count) : refused(429, "LIMIT", { retryAfterSec: 0.05 })),
        { background: false },
      );
      await inbox.submit(tasksOf(3));

      expect(await inbox.tick()).toMatchObject({ sent: 2 });
      expect(provider.requests).toHaveLength(6);
    });

    test.each([
      ["a 403", () => [403, "<html>"]],
      ["no answer", hang],
    ])("gets the other tasks while one gets %s", async (_, answer) => {
      const { inbox, provider } = await newWaitingApp(({ task }, count) =>
        isFirst(task) ? answer() : accepted(count),
      );
      await inbox.submit(tasksOf(5));

      await expect.poll(async () => (await inbox.stats()).unsentTasks, { timeout: 8000 }).toBe(1);
      expect(provider.requests.filter(({ task }) => !isFirst(task))).toHaveLength(4);
      await inbox.close({ timeoutMs: 0 });
    });

    test("is polled for the other tasks while one poll hangs", async () => {
      const answer = ({ id }) => (id === "task-0" ? hang() : inStatus(id, "COMPLETED"));
      const { inbox, completed } = await newWaitingApp(answer, { pollAfterMs: 0 });
      await inbox.track(idsOf(12));

      await expect.poll(() => completed.length, { timeout: 8000 }).toBe(11);
      await inbox.close({ timeoutMs: 0 });
    });

    test("is asked again soon after a poll that failed", async () => {
      const answer = ({ id }, count) => (count === 1 ? [502, "<html>"] : inStatus(id, "COMPLETED"));
      const place = newPlace();
      const provider = await scriptedProvider(answer);
      const { inbox } = newApp(place, { provider, webhookUrl: provider.url });
      const { batchId } = await inbox.track(idsOf(1));
      await place.query(`UPDATE ${place.schema ? `${place.schema}.` : ""}qwh_tasks SET queue_at = 0 RETURNING id`);

      expect(await finish(inbox, batchId)).toEqual({ completed: 1 });
    });

    test.each([
      ["is sent again", 60_000],
      ["has gone missing", 200],
    ])("gives no batch the answer of another, whose reply was lost and which %s", async (_, deadlineMs) => {
      const { inbox, provider } = await newWaitingApp((_, count) =>
        count === 1 ? [502, "<html>"] : refused(409, "RESOURCE_ALREADY_EXISTS", { taskId: "made" }),
      );
      await inbox.submit(underOneKey("A"), { batchId: "A", deadlineMs });
      await expect.poll(() => provider.requests.length).toBeGreaterThan(0);
      await inbox.submit(underOneKey("B"), { batchId: "B" });
      await untilSent(inbox);
      await post(inbox, completedDelivery({ task: { id: "made", idempotencyKey: "k" } }));

      expect(await finish(inbox, "B")).toEqual({ rejected: 1 });
      await expect.poll(async () => (await inbox.batch("A")).completed).toBe(1);
    });

    test("gives a webhook to the batch that sent its key first", async () => {
      const { inbox, provider, completed } = await newWaitingApp(async (_, count) => {
        if (count > 1) return refused(409, "RESOURCE_ALREADY_EXISTS", { taskId: "made" });
        await inbox.submit(underOneKey("B"), { batchId: "B" });
        // Long enough for the sender to move on to the second batch.
        await setTimeout(1000);
        await post(inbox, completedDelivery({ task: { id: "made", idempotencyKey: "k" } }));
        return [502, "<html>"];
      });
      await inbox.submit(underOneKey("A"), { batchId: "A" });

      expect(await finish(inbox, "A")).toEqual({ completed: 1 });
      expect(await finish(inbox, "B")).toEqual({ rejected: 1 });
      expect(completed).toMatchObject([{ batchId: "A" }]);
      expect(provider.requests).toHaveLength(2);
    });

    test("has its late result replace a MISSING that waits for a retry", async () => {
      const onFailed = () => Promise.reject(new Error("No."));
      const { inbox } = newApp(newPlace(), { onFailed, retry: { backoffMs: () => 3_600_000 } });
      const { batchId } = await inbox.track(idsOf(1), { deadlineMs: 1 });
      await expect.poll(() => inbox.get("task-0")).toMatchObject({ state: "pending", attempts: 1 });
      await post(inbox, completedDelivery({ task: { id: "task-0" } }));
      await finish(inbox, batchId);

      expect(await countsOf(inbox, batchId)).toEqual({ completed: 1 });
      // The batch's notice has run too, and is neither counted nor listed.
      expect((await inbox.stats()).counts).toMatchObject({ pending: 0, discarded: 1, done: 1 });
      expect((await inbox.list()).items.map(({ state }) => state)).toEqual(["done", "discarded"]);
      expect((await inbox.list({ state: "done" })).items).toHaveLength(1);
    });
  },
  ["SQLite", "Postgres"],
);
