import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../test/support/programs.ts";

export const BENCH_FOLDER = join(import.meta.dirname, "..");

const DEBIAN_PACKAGES = { wrk: "wrk", "redis-server": "redis-server", postgres: "postgresql", cc: "gcc" };

/** The path of a program, or an error that says how to get it. */
export function program(name) {
  const path = findProgram(name);
  if (path) return path;
  throw new Error(`${name} is not installed. On Debian or Ubuntu: apt-get install ${DEBIAN_PACKAGES[name]}`);
}

export function installPeers(packages) {
  if (packages.every((name) => existsSync(join(BENCH_FOLDER, "node_modules", name)))) return;
  console.error("Installing the peers in bench/");
  execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: BENCH_FOLDER, stdio: ["ignore", 2, 2] });
}
