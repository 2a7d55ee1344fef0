import { expect, test } from "vitest";
import { Backoff } from "./backoff.ts";

const failure = (kind, retryAfterMs?) => ({ trouble: { kind, retryAfterMs, error: { code: null, message: "No." } } });

function waitsAfter(...rounds) {
  const backoff = new Backoff();
  return rounds.map((answers) => backoff.waitMsAfter(answers));
}

test("doubles through an outage, and starts afresh after a success", () => {
  const down = [failure("outage")];

  expect(waitsAfter(...Array(6).fill(down), [{}], down)).toEqual([500, 1000, 2000, 4000, 8000, 10_000, 0, 500]);
});

test("stays short for a row of bad tasks", () => {
  expect(waitsAfter(...Array(4).fill([failure("task")]))).toEqual([500, 1000, 1000, 1000]);
});

test("waits after a round that partly failed only for a limit", () => {
  expect(waitsAfter([{}, failure("outage")], [{}, failure("limit")])).toEqual([0, 250]);
});

test("waits as long as it is asked to, but looks in on a paused account sooner", () => {
  expect(waitsAfter([{}, failure("limit", 60_000)], [failure("account", 60_000)])).toEqual([60_000, 10_000]);
});

test("grows with each task that fails, but not when the same one fails again", () => {
  const rounds = [1, 1, 1, 2, 1, 3].map((suspect) => [{ ...failure("outage"), suspect }]);

  expect(waitsAfter(...rounds)).toEqual([500, 500, 500, 1000, 1000, 2000]);
});
