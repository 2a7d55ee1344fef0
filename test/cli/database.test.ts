import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, newPlace, post, SECRET } from "../support/stores.ts";
import { answering, at, failure, json, output } from "./command.ts";

test("a database that does not exist is an error, and is not created", async () => {
  const { folder: cwd } = newPlace();
  expect(await failure(["stats"], { cwd })).toMatch(/data.querying-webhooks\.db.*does not exist/);
  expect(readdirSync(cwd)).toEqual([]);
});

test("--database wins over the variable, which wins over the app's default path", async () => {
  const { folder: cwd, path } = newPlace();
  await post(newInbox({ database: join(cwd, "data/querying-webhooks.db") }), completedDelivery());
  await newInbox({ database: path }).ready();
  const pending = async (args, env) => (await json(["stats", ...args], { cwd, env })).counts.pending;

  expect(await pending([], {})).toBe(1);
  expect(await pending([], { QUERYING_WEBHOOKS_DB: path })).toBe(0);
  expect(await pending(["--database", path], { QUERYING_WEBHOOKS_DB: "absent.db" })).toBe(0);
});

describeOnStores(
  "the command",
  (newPlace) => {
    test("creates no schema, and prints no password", async () => {
      const { connectionString, schema, query } = newPlace();
      const url = Object.assign(new URL(connectionString), { password: "hunter2-hunter2" }).href;
      const errors = await Promise.all([
        failure(["stats", "--database", connectionString, "--schema", schema]),
        failure(["stats", "--database", url]),
        failure(["stats", `--databse=${url}`]),
        failure([url]),
      ]);

      expect(errors[0]).toContain("holds no inbox");
      expect(errors.join()).not.toContain("hunter2");
      expect(await query("SELECT 1 FROM pg_namespace WHERE nspname = $1", [schema])).toEqual([]);
    });
  },
  ["Postgres"],
);

test("url prints the stored secret", async () => {
  const place = newPlace();
  const expected = await newInbox(place, { secret: undefined }).url("https://example.com/hooks");
  expect(await output(["url", "https://example.com/hooks/", ...at(place)])).toBe(`${expected}\n`);
});

test("with no secret set or stored, url and doctor fail, and make none up", async () => {
  const place = newPlace();
  await newInbox(place).ready();
  const base = await answering(404);
  const args = [base, ...at(place)];

  expect(await failure(["url", ...args])).toContain("QUERYING_WEBHOOKS_SECRET");
  expect(await failure(["doctor", ...args])).toContain("No secret is set or stored");
  expect(await json(["url", ...args], { env: { QUERYING_WEBHOOKS_SECRET: `${SECRET},${SECRET}_old` } })).toEqual({
    url: `${base}/${SECRET}`,
  });
});

test("backup makes a private copy of a live database, and overwrites nothing", async () => {
  const place = newPlace();
  await post(newInbox(place), completedDelivery({ task: { id: "kept" } }));
  const [copy, taken] = [join(place.folder, "copy.db"), join(place.folder, "taken.db")];
  writeFileSync(taken, "");

  await output(["backup", copy, ...at(place)]);
  expect(statSync(copy).mode & 0o777).toBe(0o600);
  expect(readdirSync(place.folder).filter((name) => name.startsWith("copy"))).toEqual(["copy.db"]);
  expect((await newInbox({ database: copy }).get("kept")).state).toBe("pending");

  expect(await failure(["backup", taken, ...at(place)])).toContain("already exists");
  expect(statSync(taken).size).toBe(0);
});

test.each([
  [["lsit"], "Did you mean list?"],
  [["list", "--stat", "dead"], "Did you mean --state?"],
  [["list", "--state", "failed"], "pending, running, done, dead"],
  [["list", "--since", "5"], "an age such as"],
  [["replay", "--search", ""], "must not be empty"],
  [["stats", "--schema", "app"], "--schema is for Postgres"],
  [[], "Usage:"],
])("%j is refused with advice", async (args, advice) => {
  expect(await failure(args, { cwd: newPlace().folder })).toContain(advice);
});
