import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "../install/project.ts";
import { newFolder } from "../support/node-app.ts";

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
