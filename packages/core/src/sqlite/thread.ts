import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { HeldLease } from "../store/leases.ts";
import { StoreUnavailableError } from "../store/store-error.ts";
import { waitUpTo } from "../support/time.ts";
import { ExitGuard } from "./exit-guard.ts";
import type { Answer, Call, ThreadData } from "./messages.ts";
import type { SqliteSettings } from "./sqlite-database.ts";
import source from "./worker.ts?bundle";

const CLOSE_TIMEOUT_MS = 5000;

const guards = new Set<ExitGuard>();

function stopThreads(): void {
  for (const guard of guards) guard.stop();
}

/** The host's end of a thread that owns a SQLite connection. It starts at the first call, and again after a death. */
export class Thread {
  readonly #settings: SqliteSettings;
  readonly #leases: () => HeldLease[];
  readonly #onDeath: (error: Error) => void;
  readonly #calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  #worker: Worker | undefined;
  #answers: MessagePort | undefined;
  #lastId = 0;
  #isClosed = false;

  constructor(settings: SqliteSettings, onDeath: (error: Error) => void, leases: () => HeldLease[] = () => []) {
    this.#settings = settings;
    this.#onDeath = onDeath;
    this.#leases = leases;
  }

  call(name: Call["name"], input?: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) throw new StoreUnavailableError("The inbox is closed.");
      this.#worker ??= this.#start();
      const id = ++this.#lastId;
      this.#worker.postMessage({ id, name, input } satisfies Call);
      this.#calls.set(id, { resolve, reject });
      // Referenced only while a call is under way, so that a script can exit.
      this.#worker.ref();
    });
  }

  /** Takes the answers that have come, ahead of the event loop. */
  collect(): void {
    while (this.#answers && this.#calls.size > 0) {
      const received = receiveMessageOnPort(this.#answers);
      if (!received) return;
      this.#answer(received.message);
    }
  }

  async close(): Promise<void> {
    const closing = this.#worker && this.call("close");
    this.#isClosed = true;
    const stopped = Promise.allSettled([closing]).then(() => this.#worker?.terminate());
    // A statement that never ends cannot be interrupted, and stopping its thread would abort the process.
    await waitUpTo(CLOSE_TIMEOUT_MS, stopped);
    this.#worker?.unref();
  }

  #start(): Worker {
    const guard = new ExitGuard();
    const { port1, port2: answers } = new MessageChannel();
    this.#answers = port1.on("message", (answer: Answer) => this.#answer(answer));
    port1.unref();
    const workerData: ThreadData = {
      settings: this.#settings,
      answers,
      exitFlags: guard.flags,
      leases: this.#leases(),
    };
    // The host's flags and preloads, such as a TypeScript loader, are not meant for this thread.
    const env = { ...process.env, NODE_OPTIONS: "" };
    const worker = new Worker(source, {
      eval: true,
      // Nothing lives long in this thread, and by default its young generation would grow to 48 MB.
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
      execArgv: [],
      env,
      workerData,
      transferList: [answers],
      name: "querying-webhooks",
    });
    if (guards.size === 0) process.on("exit", stopThreads);
    guards.add(guard);

    let cause = "it was stopped";
    worker.on("error", (error) => {
      cause = error.message;
    });
    worker.on("exit", () => {
      this.collect();
      guards.delete(guard);
      if (guards.size === 0) process.off("exit", stopThreads);
      this.#worker = undefined;
      const message = this.#isClosed
        ? "The inbox is closed."
        : `The store's thread died (${cause}). A new one takes its place.`;
      for (const { reject } of this.#calls.values()) reject(new StoreUnavailableError(message));
      this.#calls.clear();
      if (!this.#isClosed) this.#onDeath(new StoreUnavailableError(message));
    });
    return worker;
  }

  #answer({ id, result, error }: Answer): void {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (this.#calls.size === 0 && !this.#isClosed) this.#worker?.unref();
    if (!error) call?.resolve(result);
    else if (error.name === "StoreUnavailableError") call?.reject(new StoreUnavailableError(error.message));
    else call?.reject(Object.assign(new Error(error.message), { name: error.name }));
  }
}
