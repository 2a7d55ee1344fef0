import { randomUUID } from "node:crypto";
import type { CompletedPayload, Credits, EngineResponse, FailedPayload, Task } from "@querying-webhooks/core";

/** `task` and `credits` are merged into the defaults. `response`, and any other field, replaces its default. */
export interface DeliveryOverrides<Response = EngineResponse> {
  task?: Partial<Task>;
  credits?: Credits | null;
  response?: Response;
  [field: string]: unknown;
}

/** A payload as the provider posts it for a result, with a new id and key each time. */
export function completedDelivery<Response = EngineResponse>(
  overrides: DeliveryOverrides<Response> = {},
): CompletedPayload<Response> {
  const response = {
    text: "For most people, the Acme Buds 3 are the best wireless earbuds this year.",
    sources: [{ position: 1, url: "https://reviews.example.com/earbuds", label: "Earbuds, compared" }],
  };
  return build("COMPLETED", 2, response, overrides) as CompletedPayload<Response>;
}

/** A payload as the provider posts it for a task that failed, with a new id and key each time. */
export function failedDelivery(overrides: DeliveryOverrides<FailedPayload["response"]> = {}): FailedPayload {
  return build(
    "FAILED",
    0,
    { error: "ENGINE_TIMEOUT: The engine gave no answer in time." },
    overrides,
  ) as FailedPayload;
}

function build(
  status: Task["status"],
  creditsCharged: number,
  response: unknown,
  { task, credits, ...rest }: DeliveryOverrides<unknown>,
): unknown {
  return {
    task: {
      id: randomUUID(),
      taskType: "PERPLEXITY",
      status,
      priority: 1,
      createdAt: new Date().toISOString(),
      idempotencyKey: randomUUID(),
      ...task,
    },
    credits: credits === null ? null : { creditsToCharge: 2, creditsCharged, ...credits },
    response,
    ...rest,
  };
}
