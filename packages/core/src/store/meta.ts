import type { Reader, Transaction } from "./database.ts";

/** The provider refuses the whole account, and sending waits for that to be mended. */
export interface Pause {
  code: string | null;
  message: string;
  /** An ISO 8601 time. */
  since: string;
}

/** What the command line must know about the app in order to poll as the app would. */
export interface AppSettings {
  baseUrl: string;
  /** Null for `Infinity`. */
  keyWindowMs: number | null;
}

/** Single facts about the inbox, each stored as JSON under its name. */
export interface Meta {
  storeId?: string;
  secret?: string;
  /** The app that last started was given a secret, so the stored one leads nowhere. */
  isSecretReplaced?: boolean;
  app?: AppSettings;
  pause?: Pause | null;
  /** No process sends, or polls, before these times. */
  sendAfter?: number;
  pollAfter?: number;
}

export async function readMeta(reader: Reader): Promise<Meta> {
  const rows = await reader.query<{ name: string; value: string }>("SELECT name, value FROM qwh_meta");
  return Object.fromEntries(rows.map(({ name, value }) => [name, JSON.parse(value)]));
}

export async function writeMeta(transaction: Transaction, facts: Meta): Promise<void> {
  const rows = Object.entries(facts).map(([name, value]) => ({ name, value: JSON.stringify(value) }));
  if (rows.length > 0) {
    await transaction.insert("qwh_meta", rows, "ON CONFLICT (name) DO UPDATE SET value = excluded.value");
  }
}
