import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(new URL("script.js", import.meta.url));

/** Runs Node to its end. The promise has the process as `child`. */
export function runNode(args, options) {
  let child;
  const ended = new Promise((resolve) => {
    child = execFile(process.execPath, args, { timeout: 60_000, ...options }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
    );
  });
  return Object.assign(ended, { child });
}

export function runScript(place, name) {
  return runNode([SCRIPT, name], { env: { ...process.env, ...place.env } });
}
