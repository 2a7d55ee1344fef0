import { expect, test } from "vitest";
import { fromCreditUnits, toCreditUnits } from "./credits.ts";

test("fractions add up exactly", () => {
  expect(fromCreditUnits(toCreditUnits(0.1) + toCreditUnits("0.2"))).toBe(0.3);
});

test("a cost of nothing is known", () => {
  expect(toCreditUnits(0)).toBe(0);
});

test.each([undefined, null, true, " ", "1,5", "3 or 4", 1e300, Number.NaN, {}])("a cost of %j is unknown", (value) => {
  expect(toCreditUnits(value)).toBeNull();
});
