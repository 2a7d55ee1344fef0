import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { post } from "../support/stores.ts";
import { order, test } from "./rig.ts";

test("a backup is as private as the original, and opens as an inbox", async ({ rig, expect }) => {
  const copy = join(rig.place.folder, "copy.db");
  await post(rig.observer, order("one"));

  await rig.observer.backup(copy);

  expect(statSync(copy).mode & 0o777).toBe(0o600);
  expect(await rig.inbox({ database: copy }).get("one")).toMatchObject({ state: "pending" });
});

test("a backup overwrites nothing, and its error names the copy", async ({ rig, expect }) => {
  const copy = join(rig.place.folder, "copy.db");
  writeFileSync(copy, "precious");

  await expect(rig.observer.backup(copy)).rejects.toThrow(/backup .*copy\.db.*already exists/);

  expect(readFileSync(copy, "utf8")).toBe("precious");
});
