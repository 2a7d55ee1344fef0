const IS_BUSY = 0;
const IS_STOPPING = 1;
const MAX_WAIT_MS = 5000;

/**
 * better-sqlite3 aborts the whole process if its thread is stopped while inside SQLite. These two shared flags let the
 * host wait for the thread to come out, and keep it from going back in.
 */
export class ExitGuard {
  readonly flags: Int32Array;

  constructor(flags: Int32Array = new Int32Array(new SharedArrayBuffer(8))) {
    this.flags = flags;
  }

  /** In the thread. Once the host is stopping, `work` is not begun and the promise never settles. */
  async around<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    Atomics.store(this.flags, IS_BUSY, 1);
    try {
      if (!Atomics.load(this.flags, IS_STOPPING)) return await work();
    } finally {
      Atomics.store(this.flags, IS_BUSY, 0);
      Atomics.notify(this.flags, IS_BUSY);
    }
    return new Promise(() => {});
  }

  /** In the host, as the process exits. */
  stop(): void {
    Atomics.store(this.flags, IS_STOPPING, 1);
    Atomics.wait(this.flags, IS_BUSY, 1, MAX_WAIT_MS);
  }
}
