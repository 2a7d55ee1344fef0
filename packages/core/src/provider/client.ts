import { parseJson } from "../payload/json.ts";
import { describeProviderError, type TaskError } from "../payload/task-error.ts";
import type { SendOutcome } from "../store/operations/outbox.ts";
import { HOUR_MS, withTimeLimit } from "../support/time.ts";

/** Why a request did not succeed. */
export interface Trouble {
  /**
   * - `account`: only its owner can mend it
   * - `limit`: too much at once, which passes by itself
   * - `task`: the provider's own error, which may concern this task alone
   * - `outage`: anything else
   */
  kind: "account" | "limit" | "task" | "outage";
  error: TaskError;
  retryAfterMs: number | undefined;
}

export interface SendAnswer {
  outcome: SendOutcome;
  trouble?: Trouble;
}

export interface PollAnswer {
  /** The task's result, in the form of a webhook. */
  result?: Uint8Array;
  trouble?: Trouble;
}

/** The parts of a reply that we read. Any of them may be absent. */
interface ReplyBody {
  task?: { id?: unknown; status?: unknown; webhook?: unknown };
  credits?: { creditsCharged?: unknown } | null;
  response?: unknown;
  error?: { code?: unknown; details?: { taskId?: unknown; retryAfterSec?: unknown } };
}

interface Exchange {
  /** 0 if no whole reply came. */
  status: number;
  body: ReplyBody;
  trouble: Trouble;
  neverConnected: boolean;
}

/** Shorter than the lease on a send or a poll. */
const REQUEST_TIMEOUT_MS = 10_000;
const MAX_RETRY_AFTER_MS = HOUR_MS;
const MAX_MESSAGE_LENGTH = 500;
const TASK_FAULTS = ["VALIDATION_ERROR", "REGION_UNSUPPORTED"];
const ACCOUNT_FAULTS = ["INSUFFICIENT_CREDITS", "KEY_DAILY_CREDIT_LIMIT"];
const ACCOUNT_STATUSES = [401, 402, 403];
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

/** Talks to the provider, and sorts its answers. It never throws, and only a known code rejects a task. */
export class ProviderClient {
  readonly #tasksUrl: string;
  readonly #apiKey: string;
  readonly #redact: (text: string) => string;

  constructor(baseUrl: string, apiKey: string, redact: (text: string) => string) {
    this.#tasksUrl = `${baseUrl.replace(/\/+$/, "")}/v1/async/task`;
    this.#apiKey = apiKey;
    this.#redact = redact;
  }

  async send(task: object, signal: AbortSignal): Promise<SendAnswer> {
    const { status, body, trouble, neverConnected } = await this.#request(this.#tasksUrl, JSON.stringify(task), signal);
    const taskId = status === 409 ? body.error?.details?.taskId : isSuccess(status) ? body.task?.id : undefined;
    if ((typeof taskId === "string" && taskId !== "") || typeof taskId === "number") {
      return { outcome: { kind: "accepted", taskId: String(taskId), ...(status === 409 && { existed: true }) } };
    }
    // A firewall's 403, or a 402 for one costly task, looks the same, so another task is tried next.
    if (trouble.kind === "account") return { outcome: { kind: "deferred", keepsPlace: false }, trouble };
    if (trouble.kind === "limit" || neverConnected) return { outcome: { kind: "deferred", keepsPlace: true }, trouble };
    const isRefusal = status >= 300 && status < 500 && status !== 409;
    if (isRefusal && TASK_FAULTS.includes(trouble.error.code as string)) {
      return { outcome: { kind: "rejected", error: trouble.error } };
    }
    // A gateway's error page says nothing about what the provider behind it did.
    const wasNotCreated = isRefusal || (status === 503 && body.error !== undefined);
    return { outcome: wasNotCreated ? { kind: "deferred", keepsPlace: false } : { kind: "unanswered" }, trouble };
  }

  async poll(taskId: string, signal: AbortSignal): Promise<PollAnswer> {
    const url = `${this.#tasksUrl}/${encodeURIComponent(taskId.toWellFormed())}`;
    const { status, body, trouble } = await this.#request(url, undefined, signal);
    // An unknown task may only be slow to appear. Its deadline decides.
    if (status === 404) return {};
    if (!isSuccess(status) || String(body.task?.id) !== taskId) return { trouble };
    const { webhook: _echoedUrl, ...task } = body.task ?? {};
    if (task.status !== "COMPLETED" && task.status !== "FAILED") return {};

    // querying.ai reports a cost of 0 or null in a poll, whatever the task cost.
    const credits = Number(body.credits?.creditsCharged) > 0 ? body.credits : null;
    const response = task.status === "FAILED" ? withReason(body) : body.response;
    return { result: Buffer.from(this.#redact(JSON.stringify({ task, credits, response }))) };
  }

  #request(url: string, json: string | undefined, parent: AbortSignal): Promise<Exchange> {
    return withTimeLimit(REQUEST_TIMEOUT_MS, parent, async (signal) => {
      try {
        const response = await fetch(url, {
          method: json === undefined ? "GET" : "POST",
          headers: { authorization: `Bearer ${this.#apiKey}`, ...(json && { "content-type": "application/json" }) },
          body: json,
          // The key goes to `baseUrl` and nowhere else.
          redirect: "manual",
          signal,
        });
        const body = readReply(new Uint8Array(await response.arrayBuffer()));
        return { status: response.status, body, trouble: this.#troubleOf(response, body), neverConnected: false };
      } catch (error) {
        const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
        const reason = signal.aborted ? "No answer came in time." : message || String(code);
        const trouble: Trouble = {
          kind: "outage",
          error: this.#tidy({ code: null, message: reason }),
          retryAfterMs: undefined,
        };
        return { status: 0, body: {}, trouble, neverConnected: NEVER_CONNECTED.test(String(code)) };
      }
    });
  }

  #troubleOf({ status, headers }: Response, body: ReplyBody): Trouble {
    const error = this.#tidy(
      describeProviderError(body.error ?? `An answer with HTTP status ${status} that could not be used.`),
    );
    const wait = String(headers.get("retry-after") ?? body.error?.details?.retryAfterSec);
    const waitMs = Number.isNaN(Number(wait)) ? Date.parse(wait) - Date.now() : Number(wait) * 1000;
    return {
      kind: kindOf(status, error.code),
      error,
      retryAfterMs: waitMs > 0 ? Math.ceil(Math.min(waitMs, MAX_RETRY_AFTER_MS)) : undefined,
    };
  }

  /** A provider's error can quote the key or the webhook's URL. */
  #tidy({ code, message }: TaskError): TaskError {
    const tidy = (text: string): string => this.#redact(text).slice(0, MAX_MESSAGE_LENGTH);
    return { code: code && tidy(code), message: tidy(message) };
  }
}

function kindOf(status: number, code: string | null): Trouble["kind"] {
  if (ACCOUNT_STATUSES.includes(status) || ACCOUNT_FAULTS.includes(code as string)) return "account";
  if (status === 429) return "limit";
  return code === null || status === 503 ? "outage" : "task";
}

/** A poll may give a failed task's reason beside `response`, where a webhook has it inside. */
function withReason({ response, error }: ReplyBody): unknown {
  if (!error || typeof response === "string") return response;
  const given = response as { error?: unknown } | null | undefined;
  return { ...given, error: given?.error ?? error };
}

function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

function readReply(bytes: Uint8Array): ReplyBody {
  try {
    return parseJson(bytes) ?? {};
  } catch {
    return {};
  }
}
