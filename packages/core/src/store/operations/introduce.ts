import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Database } from "../database.ts";
import { Ledger } from "../ledger.ts";
import { type AppSettings, type Meta, readMeta, writeMeta } from "../meta.ts";

export interface Introduction {
  /** Stored, unless the inbox has one already. */
  secret?: string;
  isSecretReplaced?: boolean;
  app?: AppSettings;
}

export function meta(database: Database): Promise<Meta> {
  return database.read(readMeta);
}

/** Stores what the inbox lacks, and returns its facts. Of two processes that race, both get the first one's secret. */
export async function introduce(database: Database, { secret, isSecretReplaced, app }: Introduction): Promise<Meta> {
  const lacking = (known: Meta): Meta => ({
    ...(!known.storeId && { storeId: randomUUID() }),
    ...(secret && !known.secret && { secret }),
    ...(isSecretReplaced === !known.isSecretReplaced && { isSecretReplaced }),
    ...(app && !isDeepStrictEqual(app, known.app) && { app }),
  });
  const known = await meta(database);
  if (Object.keys(lacking(known)).length === 0) return known;
  return database.write("all", async (transaction) => {
    const current = await readMeta(transaction);
    const facts = lacking(current);
    await writeMeta(transaction, facts);
    return { ...current, ...facts };
  });
}

export function countWrongSecrets(database: Database, count: number): Promise<void> {
  return Ledger.write(database, [], async ({ totals, now }) => {
    totals.add("wrongSecret", count);
    totals.add("lastWrongSecretAt", now);
  });
}
