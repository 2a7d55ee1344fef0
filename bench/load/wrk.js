import { execFile } from "node:child_process";
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { program } from "../support/programs.js";
import { defer, scoped, temporaryFolder } from "../support/scope.js";
import { templates } from "./bodies.js";

const SCRIPT = join(import.meta.dirname, "deliveries.lua");
const LONGEST_SECONDS = 1800;

/**
 * Posts deliveries as fast as the server answers, for `seconds` or until it has had `count`. They carry `keys` for as
 * long as those last. Resolves with `{ acknowledged, seconds }`, and rejects if any request failed.
 */
export function flood(server, { bytes, connections = 64, seconds = LONGEST_SECONDS, count, keys = [] }) {
  return scoped(async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, "templates"), templates(bytes).join("\n"));
    writeFileSync(join(folder, "keys"), keys.join("\n"));
    const options = ["-t1", `-c${connections}`, `-d${seconds}`, "--timeout", "30", "-s", SCRIPT];
    const scriptArgs = ["templates", "keys", randomInt(2 ** 47), ...(count ? [count] : [])];

    const start = performance.now();
    const running = promisify(execFile)(program("wrk"), [...options, server.url, "--", ...scriptArgs], { cwd: folder });
    defer(() => running.child.kill());
    const { stdout } = await Promise.race([running, server.crashed]);
    const result = JSON.parse(stdout.trim().split("\n").at(-1));
    if (result.failed > 0 || result.acknowledged < (count ?? 1)) {
      throw new Error(`${server.name} acknowledged ${result.acknowledged} and failed ${result.failed}:\n${stdout}`);
    }
    return { acknowledged: result.acknowledged, seconds: count ? (performance.now() - start) / 1000 : result.seconds };
  });
}
