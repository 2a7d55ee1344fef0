import { execFileSync } from "node:child_process";
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { program } from "./programs.js";
import { temporaryFolder } from "./scope.js";

/** The environment under which each fsync and fdatasync of a process takes `delayMs` longer. */
export function slowDisk(delayMs) {
  const library = join(temporaryFolder(), "slow-fsync.so");
  const source = join(import.meta.dirname, "slow-fsync.c");
  execFileSync(program("cc"), ["-shared", "-fPIC", "-O2", `-DDELAY_MS=${delayMs}`, "-o", library, source, "-ldl"]);
  return { LD_PRELOAD: library };
}

/** How long each of a series of 20 KB appends took to write and flush. */
export function fsyncTimesMs() {
  const file = openSync(join(temporaryFolder(), "probe"), "w");
  const bytes = Buffer.alloc(20_000, "x");
  const times = Array.from({ length: 300 }, () => {
    const start = performance.now();
    writeSync(file, bytes);
    fsyncSync(file);
    return performance.now() - start;
  });
  closeSync(file);
  return times;
}
