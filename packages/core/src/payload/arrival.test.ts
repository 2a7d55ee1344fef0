import fc from "fast-check";
import { expect, test } from "vitest";
import { parseArrival } from "./arrival.ts";

const parse = (value) => parseArrival(Buffer.from(JSON.stringify(value)), "webhook");

test("a whole number serves as an id or a key", () => {
  const { arrival } = parse({ task: { id: 7, status: "FAILED", idempotencyKey: 0 } });
  expect(arrival).toMatchObject({ taskId: "7", key: "0", problem: null });
});

test("an id too large to read exactly is refused, not confused with its neighbour", () => {
  expect(parse({ task: { id: 2 ** 60, status: "COMPLETED" } }).arrival.problem).toMatch(/task\.id/);
});

test("no value in any other field costs a delivery", () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const task = fc.record({ taskType: any, createdAt: any, idempotencyKey: any });
  const credits = fc.oneof(any, fc.record({ creditsCharged: any }));

  const isAccepted = (task, credits, response) => {
    const { arrival } = parse({ task: { ...task, id: "a", status: "COMPLETED" }, credits, response });
    expect(arrival.problem).toBeNull();
    for (const number of [arrival.credits, arrival.createdAt]) expect(Number.isSafeInteger(number ?? 0)).toBe(true);
  };
  fc.assert(fc.property(task, credits, any, isAccepted), { seed: 1, numRuns: 300 });
});
