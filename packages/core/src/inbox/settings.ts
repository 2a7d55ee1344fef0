import * as z from "zod/mini";
import type { ProcessorSettings } from "../process/processor.ts";
import { defaultBackoffMs } from "../process/retry.ts";
import type { Verify } from "../receive/receiver.ts";
import { MAKE_A_SECRET, SECRET_PATTERN } from "../receive/secrets.ts";
import type { StoreFactory } from "../store/store.ts";
import { check, fields, httpUrl, milliseconds, rule, wholeNumber } from "../support/check.ts";
import { consoleLogger, type Logger } from "../support/log.ts";
import { DAY_MS, HOUR_MS, MAX_TIMER_MS, MINUTE_MS } from "../support/time.ts";
import type { InboxOptions } from "./options.ts";

/** The options, checked, with the environment and the defaults filled in. */
export interface Settings extends ProcessorSettings {
  database: string | StoreFactory;
  /** Undefined for a secret that is generated and stored. */
  secrets: readonly string[] | false | undefined;
  verify: Verify | undefined;
  maxBodyBytes: number;
  /** Undefined where this process must not prune. */
  retentionMs: number | undefined;
  logger: Logger;
  provider: { apiKey: string; baseUrl: string; webhookUrl: string | undefined; pollAfterMs: number } | undefined;
  /** Why the inbox cannot run in production. */
  unfit: Error | undefined;
}

const MIB = 1024 * 1024;

const isFunction = (value: unknown): boolean => typeof value === "function";
const isSecret = (value: unknown): boolean => typeof value === "string" && SECRET_PATTERN.test(value);
const callback = z.optional(rule("a function", isFunction));
// A connection string holds a password, so the error does not repeat it.
const database = z.pipe(
  rule('a SQLite path, ":memory:" or postgresStore(...)', (value) =>
    typeof value === "string" ? value.trim() !== "" : isFunction((value as StoreFactory | null)?.createStore),
  ),
  rule(
    'a path, not a URL. For Postgres, pass postgresStore({ connectionString }) from "querying-webhooks/postgres"',
    (value) => typeof value !== "string" || !/^\W*([a-z][\w+.:-]+:\/\/|file:)/i.test(value),
  ),
);
const secret = rule(
  `16 or more URL-safe characters (letters, digits and - _ . ~), several of those, or false. To make one: ${MAKE_A_SECRET}`,
  (value) => value === false || isSecret(value) || (Array.isArray(value) && value.length > 0 && value.every(isSecret)),
);

const optionsSchema = fields({
  onCompleted: callback,
  onFailed: callback,
  onBatchSettled: callback,
  onDead: callback,
  database: z.optional(database),
  secret: z.optional(secret),
  verify: callback,
  maxBodyBytes: z.optional(wholeNumber(1, 256 * MIB)),
  keyWindowMs: z.optional(milliseconds(0)),
  concurrency: z.optional(wholeNumber(1, 10_000)),
  timeoutMs: z.optional(milliseconds(1, MAX_TIMER_MS)),
  retry: z.optional(fields({ maxAttempts: z.optional(wholeNumber(1, Number.MAX_SAFE_INTEGER)), backoffMs: callback })),
  retentionMs: z.optional(milliseconds(0)),
  logger: z.optional(
    rule(
      "an object with warn and error methods, as pino has",
      (value) => isFunction((value as Logger)?.warn) && isFunction((value as Logger).error),
    ),
  ),
  provider: z.optional(
    fields({
      apiKey: rule(
        "the provider's API key, with no spaces in it",
        (value) => typeof value === "string" && /^\s*[!-~]+\s*$/.test(value),
      ),
      baseUrl: z.optional(httpUrl),
      webhookUrl: z.optional(httpUrl),
      pollAfterMs: z.optional(milliseconds(0, 365 * DAY_MS)),
    }),
  ),
  background: z.optional(z.boolean("must be true or false")),
});

export function toSettings(options: InboxOptions, env: NodeJS.ProcessEnv = process.env): Settings {
  check(optionsSchema, options, "options");
  const { onCompleted, onFailed, onBatchSettled, onDead, provider, retry } = options;
  const place = options.database ?? fromEnv(database, env.QUERYING_WEBHOOKS_DB?.trim(), "QUERYING_WEBHOOKS_DB");
  const secretsInEnv = env.QUERYING_WEBHOOKS_SECRET?.split(",")
    .map((part) => part.trim())
    .filter(Boolean);
  const secrets = options.secret ?? fromEnv(secret, secretsInEnv, "QUERYING_WEBHOOKS_SECRET");
  const doesTheWork = Boolean(onCompleted ?? onFailed ?? onBatchSettled);

  return {
    ...{ onCompleted, onFailed, onBatchSettled, onDead },
    database: place ?? "data/querying-webhooks.db",
    secrets: typeof secrets === "string" ? [secrets] : secrets,
    verify: options.verify,
    maxBodyBytes: options.maxBodyBytes ?? 16 * MIB,
    keyWindowMs: options.keyWindowMs ?? 12 * HOUR_MS,
    concurrency: options.concurrency ?? 10,
    timeoutMs: options.timeoutMs ?? 5 * MINUTE_MS,
    retry: { maxAttempts: retry?.maxAttempts ?? 10, backoffMs: retry?.backoffMs ?? defaultBackoffMs },
    // A script that only looks at the inbox must not apply the default to an app that keeps payloads for longer.
    retentionMs: options.retentionMs ?? (doesTheWork ? 7 * DAY_MS : undefined),
    logger: options.logger ?? consoleLogger,
    provider: provider && {
      apiKey: provider.apiKey.trim(),
      baseUrl: provider.baseUrl ?? "https://api.querying.ai",
      webhookUrl: provider.webhookUrl,
      pollAfterMs: provider.pollAfterMs ?? 5 * MINUTE_MS,
    },
    background: options.background ?? true,
    unfit: env.NODE_ENV === "production" ? unfitForProduction(place !== undefined, secrets !== undefined) : undefined,
  };
}

/** An empty variable counts as unset. */
function fromEnv<Value extends string | string[]>(
  schema: z.ZodMiniType,
  value: Value | undefined,
  name: string,
): Value | undefined {
  if (!value?.length) return undefined;
  check(schema, value, name);
  return value;
}

function unfitForProduction(hasDatabase: boolean, hasSecret: boolean): Error | undefined {
  if (hasDatabase && hasSecret) return undefined;
  return new Error(
    [
      "querying-webhooks: with NODE_ENV=production there is no default database or secret, since a redeploy would lose them.",
      !hasDatabase &&
        "- Set QUERYING_WEBHOOKS_DB (or the database option) to a file on a persistent volume, or use postgresStore().",
      !hasSecret && `- Set QUERYING_WEBHOOKS_SECRET (or the secret option). To make one: ${MAKE_A_SECRET}`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
}
