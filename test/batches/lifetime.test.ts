import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { newProvider } from "./kit.ts";

const SCRIPT = fileURLToPath(new URL("script.js", import.meta.url));

function runScript({ apiKey, baseUrl }, ending) {
  const settings = JSON.stringify({ provider: { apiKey, baseUrl }, ending });
  return promisify(execFile)(process.execPath, [SCRIPT, settings], { timeout: 30_000 });
}

test("unsent tasks keep a script alive, and sent ones do not", async () => {
  const provider = await newProvider({ concurrencyLimit: 1, taskMs: 3_600_000 });
  const script = runScript(provider, "none");
  await expect.poll(() => provider.requests.refused).toBeGreaterThan(0);
  provider.update({ concurrencyLimit: 3 });

  await script;
  expect(provider.tasks).toHaveLength(3);
});

test("waitForBatch keeps a script alive until the batch settles", async () => {
  expect((await runScript(await newProvider(), "wait")).stdout).toContain("3");
});

test("close lets a script end, with a warning that counts its unsent tasks", async () => {
  const { stderr } = await runScript(await newProvider({ concurrencyLimit: 0 }), "close");

  expect(stderr).toContain("Closing with 3 unsent task(s)");
});
