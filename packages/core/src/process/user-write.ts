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
  return { sql, params: snapshot(params) as UserWrite["params"] };
}

/** Copies plain data. Anything else stays as it is, since a copy would lose the methods that say how to store it. */
function snapshot(value: unknown, parents: readonly unknown[] = []): unknown {
  if (typeof value !== "object" || value === null || parents.includes(value)) return value;
  const copy = (child: unknown): unknown => snapshot(child, [...parents, value]);
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Buffer.prototype) return Buffer.from(value as Buffer);
  if (prototype === Date.prototype || prototype === Uint8Array.prototype) return structuredClone(value);
  if ("toPostgres" in value || "toJSON" in value) return value;
  if (Array.isArray(value)) return value.map(copy);
  if (prototype !== Object.prototype && prototype !== null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, copy(child)]));
}
