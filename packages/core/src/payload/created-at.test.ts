import { expect, test } from "vitest";
import { parseCreatedAt } from "./created-at.ts";

const INSTANT = Date.UTC(2026, 6, 9, 4, 12);

test.each([
  "2026-07-09T04:12Z",
  " 2026-07-09t04:12:00z ",
  "2026-07-09T04:12:00,000Z",
  "2026-07-09T06:12:00+02",
  "2026-07-09T06:12:00+02:00[Europe/Berlin]",
  "2026-07-09 04:12:00 UTC",
  "2026-07-09 04:12:00.000000001 +0000 UTC",
  "20260709041200",
  "Thu Jul 09 2026 13:12:00 GMT+0900 (Japan Standard Time)",
  "Thu, 9 Jul 2026 00:12:00 -0400",
  "July 9, 2026 4:12 AM",
  INSTANT / 1000,
  INSTANT,
  INSTANT * 1000,
  `${INSTANT}000000`,
])("reads %s", (value) => {
  expect(parseCreatedAt(value)).toBe(INSTANT);
});

test("reads fractions of a second, and a date with no separators", () => {
  expect(parseCreatedAt(INSTANT / 1000 + 0.25)).toBe(INSTANT + 250);
  expect(parseCreatedAt("2026-07-09T04:12:00.25Z")).toBe(INSTANT + 250);
  expect(parseCreatedAt(20260709)).toBe(Date.UTC(2026, 6, 9));
});

test.each([
  ...["01/02/2026", "9.7.2026", "2026-13-01", "0001-01-01T00:00:00Z", "run 5", "July 9", "2026", ""],
  ...[0, -1, 1e300, true, null, undefined, {}],
])("counts %j as absent", (value) => {
  expect(parseCreatedAt(value)).toBeNull();
});
