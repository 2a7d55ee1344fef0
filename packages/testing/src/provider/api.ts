import * as z from "zod/mini";
import { type Account, billOf, headerOf } from "./account.ts";
import { priceOf } from "./answers.ts";
import type { Settings } from "./options.ts";

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body: object;
}

const NO_COST = { creditsToCharge: 0, creditsCharged: 0 };

const filled = z.string().check(z.minLength(1));
const taskSchema = z.object({
  taskType: filled,
  payload: z.union([z.looseObject({ prompt: filled }), z.looseObject({ query: filled })]),
  idempotencyKey: z.nullish(z.string()),
  priority: z.optional(z.number()),
  webhook: z.optional(z.object({ url: z.url({ protocol: /^https?$/, normalize: true }) })),
});

export function refusal(status: number, code: string, message: string, details?: object): Reply {
  return { status, body: { success: false, error: { code, message, details } } };
}

export function tryLater({ dialect, retryAfterSec }: Settings, status: number, code: string, message: string): Reply {
  if (dialect === "cloro") return refusal(status, code, message);
  return { ...refusal(status, code, message, { retryAfterSec }), headers: { "retry-after": String(retryAfterSec) } };
}

/** `POST /v1/async/task` */
export function submit(account: Account, settings: Settings, body: unknown): Reply {
  const { data: request, error } = taskSchema.safeParse(body);
  if (!request) {
    const field = error.issues[0]?.path.join(".") || "The body";
    return refusal(400, "VALIDATION_ERROR", `${field} is not valid. Send { taskType, payload: { prompt } }.`);
  }
  const { country } = request.payload;
  if (settings.unsupportedCountries.includes(country as string)) {
    return refusal(422, "REGION_UNSUPPORTED", `${request.taskType} is not offered in ${country}.`);
  }
  const holder = request.idempotencyKey && account.holderOf(request.idempotencyKey);
  if (holder) return refusal(409, "RESOURCE_ALREADY_EXISTS", "A task has this key already.", { taskId: holder.id });
  if (priceOf(request) > settings.credits) {
    return refusal(settings.dialect === "cloro" ? 403 : 402, "INSUFFICIENT_CREDITS", "The balance is too low.");
  }
  if (account.unfinished >= settings.concurrencyLimit) {
    return tryLater(settings, 429, "PLAN_CONCURRENCY_LIMIT", `The plan allows ${settings.concurrencyLimit} at once.`);
  }
  return { status: 200, body: { success: true, task: headerOf(account.create(request)), credits: NO_COST } };
}

/** `GET /v1/async/task/{id}` */
export function poll(account: Account, { dialect }: Settings, id: string): Reply {
  const task = account.find(id);
  if (!task) return refusal(404, "RESOURCE_NOT_FOUND", "There is no such task, or it has expired.");
  task.polls++;
  const extras = dialect === "cloro" ? { credits: billOf(task), webhook: task.webhook } : {};
  return { status: 200, body: { success: true, task: headerOf(task), response: task.response, ...extras } };
}
