import { setImmediate as nextTurn } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Attempt } from "./attempt.ts";
import { Slots } from "./slots.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function run(slots, count, callback) {
  const attempts = Array.from({ length: count }, () => new Attempt({ context: null }, 60_000, undefined, callback));
  for (const attempt of attempts) slots.run(attempt);
  return attempts;
}

const kindsOf = (attempts) => Promise.all(attempts.map(async ({ ending }) => (await ending).kind));
const taking = (ms) => () => new Promise((resolve) => setTimeout(resolve, ms));

test.each([
  [1, 1],
  [2, 12],
  [50, 150],
])("quick callbacks raise the capacity of %i slots to %i, until they stop coming", async (concurrency, capacity) => {
  const slots = new Slots(concurrency);
  await kindsOf(run(slots, 200, () => {}));
  expect(slots.capacity).toBe(capacity);

  vi.advanceTimersByTime(1000);
  expect(slots.capacity).toBe(concurrency);
});

test("slow callbacks have nothing claimed ahead, even when they end together", async () => {
  const slots = new Slots(10);
  run(slots, 10, taking(20));
  await vi.advanceTimersByTimeAsync(20);
  expect(slots.capacity).toBe(10);
});

test("attempts wait for a slot, and are handed back unstarted if none comes soon", async () => {
  const callback = vi.fn(taking(200));
  const attempts = run(new Slots(2), 6, callback);
  expect(callback).toHaveBeenCalledTimes(2);

  await vi.advanceTimersByTimeAsync(200);
  await nextTurn();
  expect(callback).toHaveBeenCalledTimes(4);
  await vi.advanceTimersByTimeAsync(200);
  expect(await kindsOf(attempts)).toEqual([...Array(4).fill("returned"), "released", "released"]);
});

test("an attempt that is cut while it waits never starts, and costs nothing", async () => {
  const callback = vi.fn(taking(200));
  const attempts = run(new Slots(1), 2, callback);
  for (const attempt of attempts) attempt.stop("cut", new Error("Time is up."));

  await vi.advanceTimersByTimeAsync(1000);
  expect(callback).toHaveBeenCalledOnce();
  expect(await kindsOf(attempts)).toEqual(["cut", "released"]);
});

test("callbacks that block let the event loop turn, and do not go on through the whole line", async () => {
  vi.useRealTimers();
  const events = [];
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  setImmediate(() => events.push("host"));
  const attempts = run(new Slots(1), 4, async () => {
    await null;
    clock.mockReturnValue(200 * events.push("callback"));
  });

  expect(await kindsOf(attempts)).toEqual(["returned", "returned", "released", "released"]);
  expect(events).toEqual(["callback", "host", "callback"]);
  clock.mockRestore();
});
