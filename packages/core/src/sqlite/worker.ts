import { parentPort, workerData } from "node:worker_threads";
import { Engine } from "../store/engine.ts";
import { ExitGuard } from "./exit-guard.ts";
import type { Answer, Call, ThreadData } from "./messages.ts";
import { SqliteDatabase } from "./sqlite-database.ts";

const { settings, answers, exitFlags, leases } = workerData as ThreadData;
const database = new SqliteDatabase(settings, new ExitGuard(exitFlags));
const engine = new Engine(database, leases);

function run({ name, input }: Call): Promise<unknown> {
  if (name === "backup") return database.backup(input as string);
  if (name === "checkpoint") return database.checkpoint();
  if (name !== "close") return engine.run(name, input);
  engine.stop();
  return database.close();
}

parentPort?.on("message", async (call: Call) => {
  try {
    answers.postMessage({ id: call.id, result: await run(call) } satisfies Answer);
  } catch (error) {
    const { name, message } = error as Error;
    answers.postMessage({ id: call.id, error: { name, message } } satisfies Answer);
  }
});
