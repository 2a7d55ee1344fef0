import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";

/** A folder that is removed when the test ends. */
export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "qwh-app-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a program as its user would, until the test ends. `url` is the first that it prints. */
export async function startApp(args, cwd, env = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, NO_COLOR: "1", PORT: "0", ...env } });
  const closed = once(child, "close");
  const stop = async (signal) => {
    child.kill(signal);
    return (await closed)[0];
  };
  onTestFinished(() => stop("SIGKILL"));

  const chunks = [];
  const output = () => chunks.join("");
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => chunks.push(text));
  await expect.poll(output).toMatch(/http:\S+\s/);
  return { url: /http:\S+/.exec(output())[0], output, stop };
}
