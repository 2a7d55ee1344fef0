import { expect, test, vi } from "vitest";
import { defaultBackoffMs, delayAfter } from "./retry.ts";

test("the nine waits between ten attempts add up to about 8 hours, with jitter", () => {
  const totalHours = () => [1, 2, 3, 4, 5, 6, 7, 8, 9].reduce((sum, n) => sum + defaultBackoffMs(n), 0) / 3_600_000;

  const totals = Array.from({ length: 100 }, totalHours);

  expect(Math.min(...totals)).toBeGreaterThan(6.5);
  expect(Math.max(...totals)).toBeLessThan(10.5);
  expect(new Set(totals).size).toBeGreaterThan(1);
});

test("the default wait stops growing", () => {
  expect(defaultBackoffMs(10_000)).toBeLessThan(5 * 3_600_000);
});

test("an async backoffMs is a fault, and its rejection is handled", async () => {
  const onFault = vi.fn();
  const error = new Error("No answer.");

  expect(delayAfter(1, () => Promise.reject(error), onFault)).toBeGreaterThanOrEqual(4000);
  await expect.poll(() => onFault).toHaveBeenCalledWith(error);
});
