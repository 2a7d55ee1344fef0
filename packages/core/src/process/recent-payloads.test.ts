import { expect, test } from "vitest";
import { RecentPayloads } from "./recent-payloads.ts";

const payload = { task: { id: "a", status: "COMPLETED" } };

test("gives a payload once, to the claim of its own delivery", () => {
  const recent = new RecentPayloads();
  recent.keep(1, payload, 100);

  expect(recent.take({ id: 1, taskId: "a", callback: "completed" })).toBe(payload);
  expect(recent.take({ id: 1, taskId: "a", callback: "completed" })).toBeUndefined();
});

test.each([
  ["b", "completed"],
  ["a", "failed"],
])("withholds it when its id has come to name task %s, %s", (taskId, callback) => {
  const recent = new RecentPayloads();
  recent.keep(1, payload, 100);

  expect(recent.take({ id: 1, taskId, callback })).toBeUndefined();
});
