import { execSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInbox } from "querying-webhooks";
import { webhookHandler as expressHandler } from "querying-webhooks/express";
import { webhookHandler as honoHandler } from "querying-webhooks/hono";
import { completedDelivery } from "querying-webhooks/testing";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { newInbox, newPlace, post, SECRET } from "../support/stores.ts";

const BASE = "https://example.com/hooks";
const OTHER_SECRET = "another-secret-0123456789";
const NO_PLACE = { database: undefined };

beforeEach(() => {
  for (const name of ["QUERYING_WEBHOOKS_DB", "QUERYING_WEBHOOKS_SECRET"]) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

function messageOf(call) {
  try {
    call();
  } catch (error) {
    return error.message;
  }
  expect.unreachable("Nothing was thrown.");
}

function enterEmptyFolder() {
  const [before, { folder }] = [process.cwd(), newPlace()];
  process.chdir(folder);
  onTestFinished(() => process.chdir(before));
  return folder;
}

describe("a bad option", () => {
  test.each([
    [{ onComplete() {} }, /options\.onComplete is not known.*onCompleted/],
    [{ retry: { attempts: 3 } }, /options\.retry\.attempts is not known.*maxAttempts/],
    [{ provider: { apikey: "k" } }, /options\.provider\.apikey is not known.*apiKey/],
    [{ onCompleted: "run" }, /onCompleted must be a function/],
    [{ onFailed: null }, /onFailed must be a function/],
    [{ verify: true }, /verify must be a function/],
    [{ database: " " }, /database must be a SQLite path/],
    [{ database: {} }, /database must be .*postgresStore/],
    [{ secret: "fifteen-letters" }, /secret must be 16 or more URL-safe/],
    [{ secret: "long enough/but not safe" }, /secret must be/],
    [{ secret: "" }, /secret must be/],
    [{ secret: true }, /secret must be/],
    [{ secret: [] }, /secret must be/],
    [{ secret: [SECRET, undefined] }, /secret must be/],
    [{ maxBodyBytes: "16mb" }, /maxBodyBytes must be a whole number/],
    [{ concurrency: 0 }, /concurrency must be a whole number from 1/],
    [{ concurrency: 1.5 }, /concurrency must be a whole number/],
    [{ timeoutMs: 2 ** 31 }, /timeoutMs must be a number of milliseconds, from 1 to/],
    [{ keyWindowMs: -1 }, /keyWindowMs must be .*0 or more, or Infinity/],
    [{ retentionMs: Number.NaN }, /retentionMs must be/],
    [{ retry: 3 }, /retry must be an object .*maxAttempts, backoffMs/],
    [{ retry: { maxAttempts: 0 } }, /retry\.maxAttempts must be/],
    [{ retry: { backoffMs: 1000 } }, /retry\.backoffMs must be a function/],
    [{ logger: console.log }, /logger must be an object with warn and error/],
    [{ provider: {} }, /provider\.apiKey must be/],
    [{ provider: { apiKey: "k", webhookUrl: "/hooks" } }, /provider\.webhookUrl must be an http or https URL/],
    [{ background: "false" }, /background must be true or false/],
    [null, /options must be an object/],
    ["inbox.db", /options must be an object/],
    [() => {}, /options must be an object/],
  ])("such as %o throws at construction, naming it and what it accepts", (options, message) => {
    for (const make of [createInbox, expressHandler, honoHandler]) expect(() => make(options)).toThrow(message);
  });

  test("is never quoted, since it may be a credential", () => {
    for (const options of [{ secret: "hunter2" }, { provider: { apiKey: "Bearer hunter2" } }, { apiKey: "hunter2" }])
      expect(messageOf(() => createInbox(options))).not.toContain("hunter2");
  });

  test.each([
    "postgres://app:hunter2@db/app",
    "POSTGRESQL://app:hunter2@db/app",
    ' "postgres://app:hunter2@db/app"',
    "jdbc:postgresql://db/app?password=hunter2",
    "libsql://db?authToken=hunter2",
    "file:hunter2.db",
  ])("such as the database %s is not taken for a path", (url) => {
    const folder = enterEmptyFolder();
    const fromOption = messageOf(() => createInbox({ database: url }));
    vi.stubEnv("QUERYING_WEBHOOKS_DB", url);
    const fromEnv = messageOf(() => createInbox());

    expect(fromOption).toMatch(/options\.database .*postgresStore/);
    expect(fromEnv).toMatch(/QUERYING_WEBHOOKS_DB .*postgresStore/);
    expect(fromOption + fromEnv).not.toContain("hunter2");
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe("the environment", () => {
  test("gives the database, and secrets between commas", async () => {
    const { path } = newPlace();
    vi.stubEnv("QUERYING_WEBHOOKS_DB", `${path}\n`);
    vi.stubEnv("QUERYING_WEBHOOKS_SECRET", `${OTHER_SECRET}, ${SECRET},`);
    const inbox = newInbox(NO_PLACE, { secret: undefined });

    expect(await inbox.url(BASE)).toBe(`${BASE}/${OTHER_SECRET}`);
    expect((await post(inbox, completedDelivery())).status).toBe(200);
    expect(existsSync(path)).toBe(true);
  });

  test("yields to the options", async () => {
    vi.stubEnv("QUERYING_WEBHOOKS_DB", "postgres://db/app");
    vi.stubEnv("QUERYING_WEBHOOKS_SECRET", "short");
    expect(await newInbox({ database: ":memory:" }, { secret: false }).url(BASE)).toBe(BASE);
  });

  test("is named when its secret is bad", () => {
    vi.stubEnv("QUERYING_WEBHOOKS_SECRET", `${SECRET},short`);
    expect(() => createInbox()).toThrow(/QUERYING_WEBHOOKS_SECRET must be 16 or more/);
  });

  test("when empty, leaves a file under data/ and a generated secret", async () => {
    vi.stubEnv("QUERYING_WEBHOOKS_DB", "");
    vi.stubEnv("QUERYING_WEBHOOKS_SECRET", "");
    const folder = enterEmptyFolder();

    expect(await newInbox(NO_PLACE, { secret: undefined }).url(BASE)).toMatch(/\/hooks\/qwh_[\w-]{32}$/);
    expect(existsSync(join(folder, "data/querying-webhooks.db"))).toBe(true);
  });
});

describe("in production", () => {
  beforeEach(() => void vi.stubEnv("NODE_ENV", "production"));

  test("the error says what to set, and gives a command that makes a secret", async () => {
    const message = messageOf(() => createInbox());
    expect(message).toMatch(/QUERYING_WEBHOOKS_DB.*volume.*QUERYING_WEBHOOKS_SECRET/s);

    const secret = execSync(/node -p .*/.exec(message)[0], { encoding: "utf8" }).trim();
    expect(await newInbox({ database: ":memory:" }, { secret }).url(BASE)).toMatch(/\/qwh_[\w-]{32}$/);
  });

  test("the error names only what is missing", () => {
    expect(messageOf(() => createInbox({ secret: false })).match(/QUERYING_\w+/g)).toEqual(["QUERYING_WEBHOOKS_DB"]);
    expect(messageOf(() => createInbox({ database: ":memory:" })).match(/QUERYING_\w+/g)).toEqual([
      "QUERYING_WEBHOOKS_SECRET",
    ]);
  });

  test("the variables are enough", async () => {
    vi.stubEnv("QUERYING_WEBHOOKS_DB", newPlace().path);
    vi.stubEnv("QUERYING_WEBHOOKS_SECRET", SECRET);
    expect((await post(newInbox(NO_PLACE, { secret: undefined }), completedDelivery())).status).toBe(200);
  });

  test("with background: false, the error waits for first use", async () => {
    const folder = enterEmptyFolder();
    const inbox = newInbox(NO_PLACE, { secret: undefined, background: false });

    for (const use of [inbox.ready, inbox.stats, inbox.tick, () => inbox.url(BASE), () => post(inbox, "{}")])
      await expect(use()).rejects.toThrow(/QUERYING_WEBHOOKS_DB/);
    expect(readdirSync(folder)).toEqual([]);
  });
});
