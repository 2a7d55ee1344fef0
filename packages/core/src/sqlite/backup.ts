import { type FileHandle, open, rm } from "node:fs/promises";
import { StoreUnavailableError } from "../store/store-error.ts";
import { waitUpTo } from "../support/time.ts";

const FLUSH_EVERY_MS = 10;

/** Makes a new, private file, and has `fill` copy the database into it. */
export async function writeBackup(path: string, fill: () => Promise<unknown>): Promise<void> {
  let file: FileHandle | undefined;
  try {
    // The copy holds the secret and the payloads too, and SQLite would let anyone read it.
    file = await open(path, "wx", 0o600);
    await flushDuring(file, fill()).finally(() => file?.close());
  } catch (error) {
    if (file) await rm(path, { force: true });
    if (error instanceof StoreUnavailableError) throw error;
    throw new Error(`Cannot write the backup ${path}: ${(error as Error).message}.`);
  }
}

/** Flushed only at its end, a large copy would keep the disk from every commit for seconds. */
async function flushDuring(file: FileHandle, filling: Promise<unknown>): Promise<void> {
  let isOver = false;
  const over = Promise.allSettled([filling]).then(() => {
    isOver = true;
  });
  do {
    await waitUpTo(FLUSH_EVERY_MS, over);
    await file.datasync();
  } while (!isOver);
  await filling;
}
