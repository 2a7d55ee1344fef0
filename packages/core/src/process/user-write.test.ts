import { expect, test } from "vitest";
import { toUserWrite } from "./user-write.ts";

test.each([
  "BEGIN",
  "commit",
  "END",
  "ROLLBACK TO mine",
  "SAVEPOINT mine",
  "RELEASE mine",
  "PREPARE TRANSACTION 'mine'",
  "; COMMIT",
  "/* INSERT */ -- INSERT\n COMMIT",
  // SQLite ends a comment only at a line feed, and only Postgres nests them.
  "-- \rSELECT 1\nCOMMIT",
  "/* /* */ SELECT 1 */ COMMIT",
  "PRAGMA synchronous = OFF",
  "SET synchronous_commit = off",
  "",
  undefined,
])("refuses %j", (sql) => {
  expect(() => toUserWrite(sql)).toThrow(/refuses transaction control/);
});

test.each(["INSERT INTO log VALUES ('COMMIT')", "\n  -- Why.\r\n/* How. */ update log set ended = 1"])(
  "takes %j",
  (sql) => {
    expect(toUserWrite(sql)).toEqual({ sql, params: [] });
  },
);

test("refuses parameters that are not in an array", () => {
  expect(() => toUserWrite("INSERT INTO log VALUES (?)", "one")).toThrow(/as an array/);
});

test("copies plain data at any depth", () => {
  const make = () => ({ list: [1], bytes: Buffer.from("a"), date: new Date(0) });
  const value = make();
  const { params } = toUserWrite("SELECT $1", [value]);

  value.list.push(2);
  value.bytes.fill(0);
  value.date.setTime(1);

  expect(params).toStrictEqual([make()]);
});
