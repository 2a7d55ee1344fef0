import type { Delivery, Inbox, Logger, StoreFactory } from "@querying-webhooks/core";
import { internalsOf, type Visit, visitInbox } from "@querying-webhooks/core/internal";
import type { Command } from "commander";
import { printNote } from "./terminal/output.ts";
import { withProgress } from "./terminal/progress.ts";
import { alsoRedact } from "./terminal/redact.ts";

interface GlobalOptions {
  database?: string;
  schema?: string;
  baseUrl?: string;
}

const log = (fields: object, message: string): void =>
  printNote(Object.keys(fields).length > 0 ? `${message} ${JSON.stringify(fields)}` : message);
const logger: Logger = { warn: log, error: log };

/** Runs `work` on the app's inbox, and closes it. Only a command that passes `apiKey` can reach the provider. */
export async function withInbox(
  command: Command,
  work: (inbox: Inbox, visit: Visit) => Promise<void>,
  apiKey?: string,
): Promise<void> {
  const options = command.optsWithGlobals<GlobalOptions>();
  const database = await chooseDatabase(options);
  const visit = await withProgress("Opening the database", () =>
    visitInbox({ database, logger, apiKey, baseUrl: options.baseUrl }),
  );
  const internals = internalsOf(visit.inbox);
  alsoRedact((text) => internals.redact(text));
  try {
    await work(visit.inbox, visit);
  } finally {
    await visit.inbox.close();
  }
}

export async function requireDelivery(inbox: Inbox, taskId: string): Promise<Delivery> {
  const delivery = await inbox.get(taskId);
  if (delivery) return delivery;
  throw new Error(
    `No delivery has the task id ${JSON.stringify(taskId)}.\nTo look by a key, a part of an id or any text, use: list --search TEXT\nA task with no result yet is under its batch, and reconcile polls for it.`,
  );
}

/** Undefined stands for the app's default path. */
async function chooseDatabase({
  database = process.env.QUERYING_WEBHOOKS_DB?.trim() || undefined,
  schema,
}: GlobalOptions): Promise<string | StoreFactory | undefined> {
  if (database && /^postgres(ql)?:\/\//.test(database)) return openPostgres(database, schema);
  if (database?.includes("://")) {
    throw new Error("The database must be a SQLite path, or a URL that starts with postgres://.");
  }
  if (schema) {
    throw new Error("--schema is for Postgres. Give a postgres:// URL in --database or QUERYING_WEBHOOKS_DB.");
  }
  return database;
}

/** Loaded on demand, since `pg` is an optional peer. */
async function openPostgres(connectionString: string, schema: string | undefined): Promise<StoreFactory> {
  const { postgresStore } = await import("@querying-webhooks/postgres").catch((error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new Error("A Postgres database needs the pg package beside querying-webhooks. Run: npm install pg");
  });
  return postgresStore({ connectionString, schema });
}
