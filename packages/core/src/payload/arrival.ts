import * as z from "zod/mini";
import type { Arrival } from "../store/operations/admit.ts";
import { parseCreatedAt } from "./created-at.ts";
import { toCreditUnits } from "./credits.ts";
import { parseJson } from "./json.ts";
import type { Payload } from "./payload.ts";

/** How much of a body that is not a delivery is kept. */
const MAX_JUNK_BYTES = 64 * 1024;
/** Labels are indexed, so they are cut short. The payload keeps them whole. */
const MAX_LABEL_LENGTH = 100;

const ID_NEEDED = "task.id must be a non-empty string";
const identifier = z.union([z.string().check(z.minLength(1, ID_NEEDED)), z.int(ID_NEEDED)], ID_NEEDED);

// Only what routing needs: a refusal costs the user a paid result.
const routable = z.object(
  {
    task: z.object(
      { id: identifier, status: z.string("task.status must be a string") },
      "task must be an object with an id and a status",
    ),
  },
  "expected an object with a task",
);

/** A body on its way to the store, with the object that was parsed from it. */
export interface Parsed {
  arrival: Arrival;
  /** Undefined when the body is not a delivery; `arrival.problem` then says why. */
  payload: Payload | undefined;
}

/** The one door for webhooks and polled results alike. */
export function parseArrival(body: Uint8Array, source: "webhook" | "poll"): Parsed {
  let json: unknown;
  try {
    json = parseJson(body);
  } catch (error) {
    return junk(body, (error as Error).message);
  }
  const checked = routable.safeParse(json);
  if (!checked.success) return junk(body, `The body is not a delivery: ${checked.error.issues[0]?.message}.`);

  const payload = json as Payload;
  const { task, credits } = payload;
  const hasKey =
    (typeof task.idempotencyKey === "string" && task.idempotencyKey !== "") ||
    Number.isSafeInteger(task.idempotencyKey);
  const hasEnded = task.status === "COMPLETED" || task.status === "FAILED";
  const arrival: Arrival = {
    source,
    taskId: String(task.id),
    status: task.status.slice(0, MAX_LABEL_LENGTH),
    taskType: typeLabel(task.taskType),
    key: hasKey ? String(task.idempotencyKey) : null,
    createdAt: parseCreatedAt(task.createdAt),
    credits: toCreditUnits(credits?.creditsCharged),
    problem: hasEnded ? null : "task.status is neither COMPLETED nor FAILED.",
    body,
  };
  return { arrival, payload };
}

export function typeLabel(taskType: unknown): string {
  return typeof taskType === "string" ? taskType.slice(0, MAX_LABEL_LENGTH) : "";
}

/** A body that is kept only so that an operator can see what was refused. */
export function junk(body: Uint8Array, problem: string): Parsed {
  const unknown = { taskId: null, status: "", taskType: "", key: null, createdAt: null, credits: null };
  return {
    arrival: { ...unknown, source: "webhook", problem, body: body.subarray(0, MAX_JUNK_BYTES) },
    payload: undefined,
  };
}
