import { expect, test } from "vitest";
import { defaultBackoffMs } from "./retry.ts";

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
