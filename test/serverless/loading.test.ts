import { execFile } from "node:child_process";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, inject, test } from "vitest";
import { newFolder } from "../support/node-app.ts";
import { describeOnStores, newPlace, SECRET } from "../support/stores.ts";
import { STORES } from "./kit.ts";

const node = (file, cwd, env = {}) => promisify(execFile)(process.execPath, [file], { cwd, env });

async function construct(env, cwd) {
  const { stdout } = await node(join(import.meta.dirname, "unused.js"), cwd, { NODE_ENV: "production", ...env });
  return JSON.parse(stdout);
}

describeOnStores(
  "with no background",
  (newPlace) => {
    test("nothing opens and no timer starts until first use", async () => {
      const env = { ...newPlace().env, QUERYING_WEBHOOKS_SECRET: SECRET };

      expect(await construct(env)).toEqual({ resources: [], firstUse: "works" });
    });
  },
  STORES,
);

test.each([
  ["no settings", {}, /Set QUERYING_WEBHOOKS_DB.*Set QUERYING_WEBHOOKS_SECRET/s],
  [
    "no connection string",
    { TEST_SCHEMA: "inbox", QUERYING_WEBHOOKS_SECRET: SECRET },
    /connectionString must be a URL/,
  ],
])("a production build with %s touches nothing, and first use says what to set", async (_, env, advice) => {
  const folder = newFolder();

  expect(await construct(env, folder)).toEqual({ resources: [], firstUse: expect.stringMatching(advice) });
  expect(readdirSync(folder)).toEqual([]);
});

test.skipIf(!inject("postgresUrl"))("a Postgres user's bundle runs where there is no better-sqlite3", async () => {
  const folder = newFolder();
  const contents = `
    import { createInbox } from "querying-webhooks";
    import { completedDelivery, deliver } from "querying-webhooks/testing";
    import { databaseFromEnv } from "../support/database-from-env.js";
    const inbox = createInbox({ database: databaseFromEnv(), background: false, onCompleted() {} });
    deliver(inbox, completedDelivery()).then(({ state }) => console.log(state));`;
  const { metafile } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    platform: "node",
    outfile: join(folder, "function.cjs"),
    metafile: true,
    logLevel: "error",
  });

  expect(Object.keys(metafile.inputs).join()).not.toContain("better-sqlite3");
  expect((await node("function.cjs", folder, newPlace("Postgres").env)).stdout).toBe("done\n");
});

test("without pg, only the Postgres entry fails to load, and its error names the package", async () => {
  const folder = newFolder();
  for (const part of ["package.json", "dist"]) cpSync(part, join(folder, part), { recursive: true });
  writeFileSync(
    join(folder, "app.js"),
    'import "querying-webhooks"; console.log("core"); await import("querying-webhooks/postgres");',
  );

  await expect(node("app.js", folder)).rejects.toMatchObject({
    stdout: "core\n",
    stderr: expect.stringContaining("Cannot find package 'pg'"),
  });
});
