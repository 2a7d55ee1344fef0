import { expect, test } from "vitest";
import { MAX_NESTING, nestsTooDeeply } from "./nesting.ts";

const TOO_MANY = "[".repeat(MAX_NESTING + 1);

test("arrays and objects count alike, up to the limit", () => {
  const atLimit = '[{"a":'.repeat(MAX_NESTING / 2);
  expect(nestsTooDeeply(atLimit)).toBe(false);
  expect(nestsTooDeeply(`${atLimit}[`)).toBe(true);
});

test("neighbours do not add up", () => {
  expect(nestsTooDeeply(JSON.stringify(Array(MAX_NESTING * 2).fill({ a: [] })))).toBe(false);
});

test.each(["", '"', "\\", '\\"', "\\\\"])("brackets count only outside a string that holds %j", (text) => {
  expect(nestsTooDeeply(JSON.stringify([text, text + TOO_MANY]))).toBe(false);
  expect(nestsTooDeeply(`[${JSON.stringify(text)},${TOO_MANY}`)).toBe(true);
});
