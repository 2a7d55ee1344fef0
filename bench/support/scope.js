import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const pending = [];

/** Runs `undo` when the innermost `scoped` ends, or on Ctrl-C. */
export function defer(undo) {
  pending.push(undo);
}

/** Runs `work`, then undoes what it deferred, last first. Scopes nest, but must not overlap. */
export async function scoped(work) {
  const depth = pending.length;
  try {
    return await work();
  } finally {
    await cleanUp(depth);
  }
}

export async function cleanUp(depth = 0) {
  while (pending.length > depth) await pending.pop()();
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "qwh-bench-"));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
