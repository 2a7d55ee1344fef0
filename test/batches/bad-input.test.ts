import { expect, test } from "vitest";
import { newPlace } from "../support/stores.ts";
import { newApp, newProvider, tasksOf } from "./kit.ts";

const [good] = tasksOf(1, () => ({ idempotencyKey: "first" }));
const task = { taskType: "CHATGPT", payload: { prompt: "Hi" } };
const circular = {};
circular.self = circular;

test("a malformed call names the index and field, and nothing of it is stored or sent", async () => {
  const provider = await newProvider();
  const { inbox } = newApp(newPlace(), { provider });

  for (const [bad, message] of [
    [null, "tasks[1] must be an object"],
    [{ payload: {} }, "tasks[1].taskType must be a non-empty string"],
    [{ ...task, payload: "Hi" }, "tasks[1].payload must be an object"],
    [{ ...task, payload: { count: 1n } }, "tasks[1].payload must be JSON"],
    [{ taskType: "CHATGPT", prompt: "Hi" }, "tasks[1].prompt is not known"],
    [{ ...task, priority: "high" }, "tasks[1].priority must be a number"],
    [{ ...task, idempotencyKey: 7 }, "tasks[1].idempotencyKey must be a string"],
    [{ ...task, idempotencyKey: "first" }, "tasks[1].idempotencyKey repeats that of tasks[0]"],
    [{ ...task, context: circular }, "tasks[1].context must be JSON"],
  ]) {
    await expect(inbox.submit([good, bad])).rejects.toThrow(message);
  }
  await expect(inbox.submit(good)).rejects.toThrow("tasks must be an array");
  await expect(inbox.submit([good], { deadlineMs: -1 })).rejects.toThrow("options.deadlineMs");
  await expect(inbox.submit([good], { batchId: "" })).rejects.toThrow("options.batchId");
  await expect(inbox.track([{ context: 1 }])).rejects.toThrow("tasks[0] needs a taskId or an idempotencyKey");
  await expect(inbox.track([{ taskId: "a" }, { taskId: "a" }])).rejects.toThrow("tasks[1].taskId repeats");
  await expect(inbox.tasks({ batchId: "a", state: "done" })).rejects.toThrow("state must be one of: open");

  await inbox.tick();
  expect((await inbox.batches()).items).toEqual([]);
  expect(provider.requests.submits).toBe(0);
});

test("submit and reconcile with no provider say what to set", async () => {
  const { inbox } = newApp(newPlace());

  await expect(inbox.submit([good])).rejects.toThrow("submit needs the provider option. Set provider: { apiKey }");
  await expect(inbox.reconcile()).rejects.toThrow("reconcile needs the provider option");
});
