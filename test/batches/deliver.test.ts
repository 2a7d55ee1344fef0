import { completedDelivery, deliver, failedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { newApp } from "./kit.ts";

const MEMORY = { database: ":memory:" };

test("the builders merge task and credits, replace the response, and make a new task each time", () => {
  const payload = completedDelivery({ task: { taskType: "GOOGLE" }, credits: { creditsCharged: 0.5 }, response: {} });

  expect(payload).toEqual({
    task: expect.objectContaining({ taskType: "GOOGLE", status: "COMPLETED" }),
    credits: { creditsToCharge: 2, creditsCharged: 0.5 },
    response: {},
  });
  expect(failedDelivery({ credits: null })).toMatchObject({ task: { status: "FAILED" }, credits: null });
  expect(completedDelivery().task.id).not.toBe(payload.task.id);
});

test.each([true, false])("deliver runs a payload's callback once, with background: %s", async (background) => {
  const { inbox, completed, failed } = newApp(MEMORY, { background });
  const payload = completedDelivery();

  expect(await deliver(inbox, payload, { context: { customer: "acme" } })).toMatchObject({ state: "done" });
  await deliver(inbox, payload);
  await deliver(inbox, failedDelivery());
  expect(completed).toMatchObject([{ ...payload, context: { customer: "acme" } }]);
  expect(failed).toMatchObject([{ error: { code: "ENGINE_TIMEOUT" }, context: undefined }]);
});

test("deliver throws what the callback threw", async () => {
  const error = new RangeError("Too many.");
  const { inbox } = newApp(MEMORY, { onCompleted: () => Promise.reject(error) });

  await expect(deliver(inbox, completedDelivery())).rejects.toBe(error);
});
