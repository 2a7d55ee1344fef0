import { createHash, hash, randomUUID } from "node:crypto";
import * as z from "zod/mini";
import { typeLabel } from "../payload/arrival.ts";
import { type NewBatch, type NewTask, TRACKED } from "../store/operations/open-batch.ts";
import { check, fields, milliseconds, rule, text } from "../support/check.ts";
import { DAY_MS } from "../support/time.ts";

/** A task for the inbox to send. */
export interface TaskToSubmit<Context = unknown> {
  /** The engine, such as `"CHATGPT"`. */
  taskType: string;
  /** The engine's input, such as `{ prompt }`. */
  payload: Record<string, unknown>;
  /** Default: a generated key. Every resend carries it, so the task is charged once. */
  idempotencyKey?: string | null;
  priority?: number;
  /** Comes back as `run.context`. It is stored as JSON, and never sent. */
  context?: Context;
}

/** A task that the app sends itself. It needs a key or an id, and can be polled only once it has an id. */
export interface TaskToTrack<Context = unknown> {
  taskId?: string | null;
  idempotencyKey?: string | null;
  /** Comes back as `run.context`. It is stored as JSON. */
  context?: Context;
}

export interface BatchOptions<Context = unknown> {
  /** Name the run, such as `"acme:2026-07-09"`, and a repeated call sends nothing twice. Default: a generated id. */
  batchId?: string;
  /** The batch's context, and that of each task with none of its own. */
  context?: Context;
  /** How long a task may go without a result before it is `missing`. Default: 24 hours. */
  deadlineMs?: number;
}

export type BatchInput = Omit<NewBatch, "watched" | "keyWindowMs">;

/** A batch is stored in one transaction, and acknowledgements wait for it. */
const MAX_TASKS = 200_000;
const MAX_BATCH_ID_LENGTH = 256;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const context = z.optional(z.unknown());
const listOf = <Task extends z.ZodMiniType>(task: Task): z.ZodMiniArray<Task> =>
  z.array(task, "must be an array").check(z.maxLength(MAX_TASKS, `must hold at most ${MAX_TASKS} tasks`));

const tasksToSubmit = listOf(
  fields({
    taskType: text,
    payload: rule<Record<string, unknown>>("an object, such as { prompt }", isObject),
    idempotencyKey: z.nullish(z.string("must be a string")),
    priority: z.optional(z.number("must be a number")),
    context,
  }),
);
const tasksToTrack = listOf(
  fields({ taskId: z.nullish(text), idempotencyKey: z.nullish(z.string("must be a string")), context }),
);
const batchOptions = fields({
  batchId: z.optional(
    rule<string>(
      `a string of 1 to ${MAX_BATCH_ID_LENGTH} characters`,
      (id) => typeof id === "string" && id !== "" && id.length <= MAX_BATCH_ID_LENGTH,
    ),
  ),
  context,
  deadlineMs: z.optional(milliseconds(1, 365 * DAY_MS)),
});

export function batchToSubmit(given: unknown, options: unknown): BatchInput {
  const digests: string[] = [];
  const tasks = check(tasksToSubmit, given, "tasks").map(({ context, idempotencyKey, ...task }, index): NewTask => {
    const key = idempotencyKey || randomUUID();
    const request = toJson({ ...task, idempotencyKey: key }, `tasks[${index}].payload`);
    const contextJson = toJson(context, `tasks[${index}].context`);
    digests.push(hash("sha1", JSON.stringify([task, idempotencyKey || null, context], withSortedKeys)));
    return { taskId: null, key, taskType: typeLabel(task.taskType), request, context: contextJson };
  });
  // Neither the order of the tasks nor that of their fields makes a batch another one.
  const fingerprint = createHash("sha256").update(digests.sort().join()).digest("hex");
  return toBatch(tasks, fingerprint, options);
}

export function batchToTrack(given: unknown, options: unknown): BatchInput {
  const tasks = check(tasksToTrack, given, "tasks").map(({ taskId, idempotencyKey, context }, index): NewTask => {
    if (!taskId && !idempotencyKey) {
      throw new TypeError(`querying-webhooks: tasks[${index}] needs a taskId or an idempotencyKey.`);
    }
    return {
      taskId: taskId ?? null,
      key: idempotencyKey || null,
      taskType: "",
      request: null,
      context: toJson(context, `tasks[${index}].context`),
    };
  });
  return toBatch(tasks, TRACKED, options);
}

function toBatch(tasks: NewTask[], fingerprint: string, options: unknown): BatchInput {
  const { batchId = randomUUID(), context, deadlineMs = DAY_MS } = check(batchOptions, options, "options");
  refuseRepeats(tasks, "key", "idempotencyKey");
  refuseRepeats(tasks, "taskId", "taskId");
  return {
    id: batchId,
    fingerprint,
    context: toJson(context, "options.context"),
    deadlineMs: Math.round(deadlineMs),
    tasks,
  };
}

function refuseRepeats(tasks: readonly NewTask[], field: "key" | "taskId", name: string): void {
  const firstUse = new Map<string, number>();
  for (const [index, { [field]: value }] of tasks.entries()) {
    if (value === null) continue;
    if (firstUse.has(value)) {
      throw new TypeError(
        `querying-webhooks: tasks[${index}].${name} repeats that of tasks[${firstUse.get(value)}]. Each task needs its own.`,
      );
    }
    firstUse.set(value, index);
  }
}

function toJson(value: unknown, name: string): string | null {
  if (value === undefined) return null;
  try {
    const json = JSON.stringify(value);
    if (json === undefined) throw new TypeError(`it is a ${typeof value}`);
    return json;
  } catch (error) {
    throw new TypeError(`querying-webhooks: ${name} must be JSON: ${(error as Error).message}`);
  }
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
