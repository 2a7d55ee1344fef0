import { setTimeout } from "node:timers/promises";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test, vi } from "vitest";
import { newInbox, post, recordingLogger } from "../support/stores.ts";
import { countsOf, describeOnDialects, newGate, postTasks } from "./support.ts";

describeOnDialects("callbacks", (newPlace) => {
  test("are chosen by the task's status, and get the payload and the run", async () => {
    const [onCompleted, onFailed] = [vi.fn(), vi.fn()];
    const inbox = newInbox(newPlace(), { onCompleted, onFailed });
    const completed = completedDelivery({ response: { error: "only a field" } });
    const failed = failedDelivery({ response: { error: "BLOCKED: No entry." } });

    await post(inbox, completed);
    await post(inbox, failed);
    await inbox.idle();

    const run = { attempt: 1, context: undefined, batchId: undefined, signal: expect.any(AbortSignal) };
    expect(onCompleted).toHaveBeenCalledExactlyOnceWith(completed, expect.objectContaining(run));
    expect(onFailed).toHaveBeenCalledExactlyOnceWith(
      { ...failed, error: { code: "BLOCKED", message: "No entry." } },
      expect.objectContaining(run),
    );
    expect(await countsOf(inbox)).toEqual({ done: 2 });
  });

  test("include a logged warning for a failed task, where there is only onCompleted", async () => {
    const logger = recordingLogger();
    const inbox = newInbox(newPlace(), { onCompleted() {}, logger });

    await post(inbox, failedDelivery({ task: { id: "one" } }));
    await inbox.idle();

    expect(logger.lines).toMatchObject([{ level: "warn", taskId: "one", code: "ENGINE_TIMEOUT" }]);
    expect(await countsOf(inbox)).toEqual({ done: 1 });
  });

  test("leave results pending, where there is only onFailed", async () => {
    const inbox = newInbox(newPlace(), { onFailed() {} });

    await post(inbox, completedDelivery({ task: { id: "result" } }));
    await post(inbox, failedDelivery());
    await inbox.idle();

    expect(await countsOf(inbox)).toEqual({ pending: 1, done: 1 });
    expect(await inbox.get("result")).toMatchObject({ state: "pending", attempts: 0 });
  });

  test("run in another inbox for one that only receives: the backlog in order, then whatever comes", async () => {
    const place = newPlace();
    const receiver = newInbox(place);
    await postTasks(receiver, "a", "b", "c");
    await receiver.idle();
    expect(await countsOf(receiver)).toEqual({ pending: 3 });

    const ran = [];
    newInbox(place, { onCompleted: ({ task }) => ran.push(task.id), concurrency: 1 });
    await expect.poll(() => ran).toEqual(["a", "b", "c"]);

    await postTasks(receiver, "d");
    await expect.poll(() => ran).toEqual(["a", "b", "c", "d"]);
  });

  for (const [concurrency, slots] of [
    [undefined, 10],
    [3, 3],
  ]) {
    test(`run ${slots} at once with concurrency: ${concurrency}, and hold up no 200`, async () => {
      const gate = newGate();
      let [running, most] = [0, 0];
      const onCompleted = async () => {
        most = Math.max(most, ++running);
        await gate.opened;
        await setTimeout(2);
        running--;
      };
      const inbox = newInbox(newPlace(), { concurrency, onCompleted });

      const answers = await Promise.all(Array.from({ length: 25 }, () => post(inbox, completedDelivery())));

      expect(answers.map(({ status }) => status)).toEqual(Array(25).fill(200));
      expect(await countsOf(inbox)).toEqual({ running: slots, pending: 25 - slots });
      gate.open();
      await inbox.idle();
      expect(await countsOf(inbox)).toEqual({ done: 25 });
      expect(most).toBe(slots);
    });
  }

  test("that turn slow after a quick run keep only their slots, and cost the rest of the backlog no attempt", async () => {
    const place = newPlace();
    const ids = Array.from({ length: 120 }, (_, index) => `task-${index}`);
    await postTasks(newInbox(place), ...ids);
    const gate = newGate();
    const runs = [];
    const onCompleted = ({ task }, { attempt }) => (runs.push([task.id, attempt]) > 60 ? gate.opened : undefined);
    const inbox = newInbox(place, { concurrency: 3, onCompleted });

    await expect.poll(() => countsOf(inbox)).toEqual({ done: 60, running: 3, pending: 57 });
    expect(runs).toHaveLength(63);
    gate.open();
    await inbox.idle();

    expect(runs.sort()).toEqual(ids.map((id) => [id, 1]).sort());
  });

  test("that never resolve are aborted at timeoutMs, free their slot and are retried", async () => {
    const runs = [];
    const onCompleted = ({ task }, run) => {
      runs.push({ taskId: task.id, run });
      return runs.length === 1 ? new Promise(() => {}) : undefined;
    };
    const inbox = newInbox(newPlace(), { onCompleted, concurrency: 1, timeoutMs: 100, retry: { backoffMs: () => 0 } });

    await postTasks(inbox, "hung", "next");
    await inbox.idle();

    expect(runs.map(({ run }) => run.signal.reason?.name)).toEqual(["TimeoutError", undefined, undefined]);
    expect(await countsOf(inbox)).toEqual({ done: 2 });
    expect(await inbox.get("hung")).toMatchObject({ attempts: 2, lastError: expect.stringContaining("timeoutMs") });
  });

  for (const [ending, end] of [
    ["result", () => {}],
    ["error", () => Promise.reject(new Error("Too late."))],
  ]) {
    test(`that have timed out change nothing with a late ${ending}`, async () => {
      const gate = newGate();
      const onCompleted = () => gate.opened.then(end);
      const inbox = newInbox(newPlace(), { onCompleted, timeoutMs: 20, retry: { maxAttempts: 1 } });
      await postTasks(inbox, "late");
      await inbox.idle();
      const before = await inbox.get("late");

      gate.open();
      await inbox.idle();

      expect(before.state).toBe("dead");
      expect(await inbox.get("late")).toEqual(before);
    });
  }
});
