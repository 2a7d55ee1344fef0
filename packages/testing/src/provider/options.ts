import { check, DAY_MS, fields, milliseconds, oneOf, rule, text, wholeNumber } from "@querying-webhooks/core/internal";
import * as z from "zod/mini";
import type { TaskRequest } from "./answers.ts";

/** What can change while the simulator runs. A rate is a share, from 0 to 1, and its default is 0. */
export interface ProviderConditions {
  /** The only key that is accepted. Default: any key. */
  apiKey?: string;
  /** The account's balance. A task that it cannot cover gets 402. Default: `Infinity`. */
  credits?: number;
  /** The plan's limit on queued and running tasks. One more gets 429. Default: `Infinity`. */
  concurrencyLimit?: number;
  /** The wait that a 429 or a 503 asks for, in real seconds. Default: 1. */
  retryAfterSec?: number;
  /** A task whose `payload.country` is one of these gets 422. Default: `["AQ"]`. */
  unsupportedCountries?: string[];
  /** How long a task takes, in real time, give or take a half. Default: 20. */
  taskMs?: number;
  /** Tasks that end as `FAILED`, and cost nothing. */
  failRate?: number;
  /** Webhooks that are never sent, so that only a poll finds the result. */
  dropRate?: number;
  /** Webhooks that are sent again after they were acknowledged. */
  repeatRate?: number;
  /** Webhooks that start `delayMs` late. */
  delayRate?: number;
  /** Webhooks that wait for a later one to go first, for at most `delayMs`. */
  reorderRate?: number;
  /** In real time. Default: 1000. */
  delayMs?: number;
  /** Requests that take effect, but whose reply breaks off half way. */
  cutRate?: number;
  /** Requests that get 503, and take no effect. */
  outageRate?: number;
  /** Gives a task's `response`. If it throws, the task fails with that message. Default: a made-up answer. */
  respond?: (task: TaskRequest) => unknown;
}

export interface StartProviderOptions extends ProviderConditions {
  /** On 127.0.0.1. Default: a free port. */
  port?: number;
  /** The same seed gives the nth task, and the nth request, the same luck. Default: 1. */
  seed?: number;
  /**
   * How many times faster the provider's own clock runs. It times webhook retries (30 minutes in all) and the life of
   * a result and its key (24 hours). Default: 100, which makes those 18 seconds and about 14 minutes.
   */
  speed?: number;
  /** `"cloro"` has error objects, polls with credits and the webhook's URL, 403 for credits and no `Retry-After`. */
  dialect?: "querying" | "cloro";
}

type WithoutDefault = "apiKey" | "respond";
export type Settings = Required<Omit<StartProviderOptions, WithoutDefault>> & Pick<ProviderConditions, WithoutDefault>;

const DEFAULTS: Settings = {
  port: 0,
  seed: 1,
  speed: 100,
  dialect: "querying",
  credits: Number.POSITIVE_INFINITY,
  concurrencyLimit: Number.POSITIVE_INFINITY,
  retryAfterSec: 1,
  unsupportedCountries: ["AQ"],
  taskMs: 20,
  failRate: 0,
  dropRate: 0,
  repeatRate: 0,
  delayRate: 0,
  reorderRate: 0,
  delayMs: 1000,
  cutRate: 0,
  outageRate: 0,
};

function between(min: number, max: number): z.ZodMiniCustom<number, number> {
  return rule(`a number from ${min} to ${max}`, (value) => typeof value === "number" && value >= min && value <= max);
}

const rate = between(0, 1);
const conditions = {
  apiKey: text,
  credits: between(0, Number.POSITIVE_INFINITY),
  concurrencyLimit: between(0, Number.POSITIVE_INFINITY),
  retryAfterSec: wholeNumber(0, 3600),
  unsupportedCountries: z.array(text, "must be an array"),
  taskMs: milliseconds(0, DAY_MS),
  failRate: rate,
  dropRate: rate,
  repeatRate: rate,
  delayRate: rate,
  reorderRate: rate,
  delayMs: milliseconds(0, DAY_MS),
  cutRate: rate,
  outageRate: rate,
  respond: rule<Settings["respond"]>("a function", (value) => typeof value === "function"),
};
const conditionsSchema = z.partial(fields(conditions));
const optionsSchema = z.partial(
  fields({
    port: wholeNumber(0, 65_535),
    seed: wholeNumber(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
    speed: between(1, 1_000_000),
    dialect: oneOf(["querying", "cloro"]),
    ...conditions,
  }),
);

export function toSettings(options: unknown): Settings {
  return { ...DEFAULTS, ...withoutUndefined(check(optionsSchema, options, "startProvider's options")) };
}

export function toConditions(changes: unknown): ProviderConditions {
  return withoutUndefined(check(conditionsSchema, changes, "update's conditions"));
}

function withoutUndefined<Fields extends object>(given: Fields): Fields {
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) as Fields;
}
