import { type Advice, adviceOn, codeOf, StoreUnavailableError } from "@querying-webhooks/core/internal";

const ADVICE: Advice = [
  [/^28/, "Check the user and the password in the connection string"],
  [/^3D000/, "Check the database's name in the connection string"],
  [
    /^42501/,
    "This role lacks a privilege. Grant it CREATE on the database, or make it the owner of the schema and its tables",
  ],
  [/^25006/, "Connect to the primary, not to a read-only replica"],
  [/^53100/, "Free some disk space on the server"],
  [/^53300/, "Raise max_connections, or connect through a pooler"],
  [
    /^E(CONNREFUSED|NOTFOUND|AI_AGAIN|HOSTUNREACH|TIMEDOUT)/,
    "Check that the server is up, and the host and the port in the connection string",
  ],
];

export function isDeadlock(error: unknown): boolean {
  return /^40(001|P01)/.test(codeOf(error));
}

export function isTimeout(error: unknown): boolean {
  return codeOf(error) === "57014";
}

/**
 * Whether the server was short of something, or unwell: no statement is to blame for that. But one that runs out of
 * memory (53200) or passes a configured limit (53400) would do so every time.
 */
export function isServerFault(error: unknown): boolean {
  return /^(53[013]00|58|XX00[12]|25006)/.test(codeOf(error)) || isDeadlock(error);
}

/** Whether a statement was refused for its names or its role's rights. */
export function isRefusal(error: unknown): boolean {
  return codeOf(error).startsWith("42");
}

/** Only the message is kept, since an error from `pg` can carry the connection string in another field. */
export function unavailable(schema: string, error: unknown): StoreUnavailableError {
  const code = codeOf(error);
  const advice = adviceOn(error, ADVICE);
  const cause = `${(error as Error).message || "cannot connect"}${code && ` (${code})`}`;
  return new StoreUnavailableError(`Cannot use the Postgres schema ${schema}: ${cause}.${advice ? ` ${advice}.` : ""}`);
}
