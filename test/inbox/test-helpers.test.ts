import { setTimeout } from "node:timers/promises";
import { completedDelivery, deliver, failedDelivery } from "querying-webhooks/testing";
import { describe, expect, test, vi } from "vitest";
import { describeOnStores, newInbox } from "../support/stores.ts";

describe("the payload builders", () => {
  test("give a new id and key each time", () => {
    const tasks = [completedDelivery(), completedDelivery(), failedDelivery(), failedDelivery()].map(
      ({ task }) => task,
    );
    expect(new Set(tasks.flatMap(({ id, idempotencyKey }) => [id, idempotencyKey])).size).toBe(8);
  });

  test("give the provider's shapes", () => {
    expect(completedDelivery()).toMatchObject({
      task: { status: "COMPLETED" },
      response: { text: expect.any(String), sources: [{ position: 1 }] },
    });
    expect(failedDelivery()).toMatchObject({
      task: { status: "FAILED" },
      credits: { creditsCharged: 0 },
      response: { error: expect.stringMatching(/^ENGINE_TIMEOUT: /) },
    });
  });

  test("merge task and credits, and replace the rest", () => {
    const payload = completedDelivery({ task: { id: "a" }, credits: { creditsCharged: 0.5 }, response: {}, more: 1 });

    expect(payload).toEqual({
      task: expect.objectContaining({ id: "a", status: "COMPLETED" }),
      credits: { creditsToCharge: 2, creditsCharged: 0.5 },
      response: {},
      more: 1,
    });
    expect(failedDelivery({ credits: null }).credits).toBeNull();
  });
});

describeOnStores(
  "deliver",
  (newPlace) => {
    test.each([true, false])("waits for each one's own attempt, with background: %s", async (background) => {
      const error = new RangeError("No such brand.");
      const contexts = [];
      const inbox = newInbox(newPlace(), {
        background,
        concurrency: 1,
        verify: () => false,
        async onCompleted(_, run) {
          await setTimeout(10);
          contexts.push(run.context);
        },
        onFailed: () => Promise.reject(error),
      });
      const [payload, failure] = [completedDelivery(), failedDelivery()];

      const outcomes = await Promise.allSettled([
        deliver(inbox, payload, { context: { brand: "Acme" } }),
        deliver(inbox, failure),
        deliver(inbox, completedDelivery()),
      ]);
      expect(outcomes).toMatchObject([{ value: { state: "done", payload } }, {}, { value: { state: "done" } }]);
      expect(outcomes[1].reason).toBe(error);
      expect(contexts).toEqual([{ brand: "Acme" }, undefined]);
      expect(await inbox.get(failure.task.id)).toMatchObject({ state: "pending", attempts: 1 });
    });

    test("resolves with the delivery when there is nothing to run", async () => {
      const onFailed = vi.fn();
      const inbox = newInbox(newPlace(), { onFailed });
      const [failure, task] = [failedDelivery(), { idempotencyKey: "key" }];
      await deliver(inbox, failure);

      expect(await deliver(inbox, failure)).toMatchObject({ state: "done", redeliveries: 1 });
      expect(await deliver(inbox, completedDelivery({ task }))).toMatchObject({ state: "pending" });
      expect(await deliver(inbox, completedDelivery({ task }))).toMatchObject({ state: "duplicate" });
      expect(onFailed).toHaveBeenCalledOnce();
    });

    test("rejects when the callback times out, or its write fails", async () => {
      const inbox = newInbox(newPlace(), {
        timeoutMs: 200,
        onCompleted: () => new Promise(() => {}),
        onFailed: (_, run) => run.write("INSERT INTO no_such_table VALUES (1)"),
      });

      await expect(deliver(inbox, completedDelivery())).rejects.toThrow(/timeoutMs/);
      await expect(deliver(inbox, failedDelivery())).rejects.toThrow(/no_such_table/);
    });
  },
  ["SQLite", "Postgres"],
);

test("deliver names what is wrong with its arguments", async () => {
  const inbox = newInbox({ database: ":memory:" }, { background: false });

  await expect(deliver({ inbox }, completedDelivery())).rejects.toThrow(/expected an inbox/);
  await expect(deliver(inbox, { task: { status: "COMPLETED" } })).rejects.toThrow(/task\.id/);
});
