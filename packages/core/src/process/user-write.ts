import type { UserWrite } from "../store/database.ts";

const LEADING_COMMENTS = /^(?:\s|--.*\r?\n|\/\*(?:(?!\/\*|\*\/)[\s\S])*\*\/)*/;
/** Anything else could end the transaction that other deliveries share, or change the connection for them. */
const ALLOWED = [
  "INSERT",
  "UPDATE",
  "DELETE",
  "REPLACE",
  "MERGE",
  "WITH",
  "SELECT",
  "CREATE",
  "ALTER",
  "DROP",
  "TRUNCATE",
  "CALL",
  "DO",
  "NOTIFY",
];
const STARTS_WITH_ALLOWED = new RegExp(`^(?:${ALLOWED.join("|")})\\b`, "i");

/** Checks a statement for `run.write`, and copies its parameters as they are now. */
export function toUserWrite(sql: string, params: UserWrite["params"] = []): UserWrite {
  if (typeof sql !== "string" || !STARTS_WITH_ALLOWED.test(sql.replace(LEADING_COMMENTS, ""))) {
    throw new TypeError(
      `run.write takes one statement that starts with one of ${ALLOWED.join(", ")}. ` +
        "It refuses transaction control: the writes of an attempt already commit together.",
    );
  }
  if (typeof params !== "object" || params === null) throw new TypeError("run.write takes its parameters as an array.");
  return { sql, params: Array.isArray(params) && params.every(isPlain) ? [...params] : structuredClone(params) };
}

function isPlain(value: unknown): boolean {
  return typeof value === "string" || typeof value === "number" || value === null;
}
