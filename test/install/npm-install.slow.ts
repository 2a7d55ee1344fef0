import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { addApp, expectToRunADelivery, pack, projects, ROOT, run } from "./project.ts";

// These need a registry, and may compile better-sqlite3, so `npm run test:install` runs them and `npm test` does not.

const DATABASE = "data/querying-webhooks.db";

const newProject = projects();
const nodeMajor = Number.parseInt(process.versions.node, 10);

async function expectToWork(framework, ...packages) {
  const project = newProject();
  await run(project, "npm", "install", "--no-audit", "--no-fund", ...packages);

  const peers = ["express", "hono", "pg"].filter((name) => existsSync(join(project, "node_modules", name)));
  expect(peers).toEqual([framework]);
  for (const format of ["esm", "cjs"]) await expectToRunADelivery(project, await addApp(project, framework, format));

  const { stdout } = await run(
    project,
    "node_modules/.bin/querying-webhooks",
    "stats",
    "--json",
    "--database",
    DATABASE,
  );
  expect(JSON.parse(stdout).counts.done).toBe(1);
}

test("installs from the tarball, with Express", async () => {
  await expectToWork("express", (await pack(newProject())).path, "express@5");
});

test.skipIf(nodeMajor < 22)("installs from the tarball, with Hono 5", async () => {
  await expectToWork("hono", (await pack(newProject())).path, "hono@5", "@hono/node-server@2");
});

test("installs the last commit from a git URL, with Hono 4", async () => {
  await expectToWork("hono", `git+${pathToFileURL(ROOT)}`, "hono@4", "@hono/node-server@1");
});
