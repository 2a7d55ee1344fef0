import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "../install/project.ts";
import { newFolder, startApp } from "../support/node-app.ts";
import { newInbox } from "../support/stores.ts";

test("the demo tells what happens to each delivery, exits, and leaves nothing behind", async () => {
  const temporary = newFolder();
  const env = { ...process.env, TMPDIR: temporary, NODE_DISABLE_COMPILE_CACHE: "1" };
  const { stdout } = await promisify(execFile)("npm", ["run", "demo"], { cwd: ROOT, env });

  expect(stdout.match(/onCompleted\(first\)/g)).toHaveLength(1);
  expect(stdout).toContain("first is done (attempts: 1, redeliveries: 1,");
  expect(stdout).toContain("onFailed(unlucky): ENGINE_TIMEOUT");
  expect(stdout).toContain("flaky is done (attempts: 2,");
  expect(stdout).toMatch(/waiting is pending.*SIGKILL.*waiting is done \(attempts: 1,.*slow is done \(attempts: 2,/s);
  expect(stdout).toMatch(/onCompleted\(lost\).*came by poll/s);
  expect(stdout).toContain("6 done, 0 waiting, 0 dead");
  expect(readdirSync(temporary)).toEqual([]);
});

test("with --serve, it keeps a guarded dashboard supplied with deliveries until it is stopped", async () => {
  const temporary = newFolder();
  const demo = await startApp(["examples/demo/main.js", "--serve"], ROOT, { TMPDIR: temporary });
  const [, password] = /Password: +(\S+)/.exec(demo.output());
  expect((await fetch(demo.url)).status).toBe(401);
  expect((await fetch(demo.url, { headers: { authorization: `Basic ${btoa(`me:${password}`)}` } })).status).toBe(200);

  const inbox = newInbox({ database: join(temporary, readdirSync(temporary)[0], "inbox.db") });
  await expect.poll(async () => (await inbox.stats()).counts.dead).toBeGreaterThan(0);
  await expect.poll(async () => (await inbox.batches()).items.at(-1)?.completed).toBeGreaterThan(0);
  await inbox.close();

  expect(await demo.stop("SIGINT")).toBe(0);
  expect(readdirSync(temporary)).toEqual([]);
});
