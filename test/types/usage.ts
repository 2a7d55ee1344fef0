// Compiled against the built declarations by types.test.ts, and never run.

import { createServer } from "node:http";
import express from "express";
import { Hono } from "hono";
import { cloroSignature, createInbox, type Inbox, type Source, type State, type TaskError } from "querying-webhooks";
import { webhookHandler as expressHandler } from "querying-webhooks/express";
import { webhookHandler as honoHandler } from "querying-webhooks/hono";
import { postgresStore } from "querying-webhooks/postgres";
import { completedDelivery, deliver, failedDelivery } from "querying-webhooks/testing";
import { expectTypeOf } from "vitest";

interface Brand {
  name: string;
}
interface Answer {
  score: number;
}

// By default, the response is open and the context is unknown.
createInbox({
  onCompleted({ task, response, credits }, run) {
    expectTypeOf(task.id).toEqualTypeOf<string>();
    expectTypeOf(task.status).toEqualTypeOf<"COMPLETED">();
    expectTypeOf(response.text).toEqualTypeOf<string | undefined>();
    expectTypeOf(response.sources).toEqualTypeOf<Source[] | undefined>();
    expectTypeOf(response.nextYearsField).toBeUnknown();
    expectTypeOf(credits?.creditsCharged).toEqualTypeOf<number | null | undefined>();
    expectTypeOf(run.context).toBeUnknown();
    expectTypeOf(run.signal).toEqualTypeOf<AbortSignal>();
  },
  onFailed({ task, error }) {
    expectTypeOf(task.status).toEqualTypeOf<"FAILED">();
    expectTypeOf(error).toEqualTypeOf<TaskError>();
    expectTypeOf(error.code).toEqualTypeOf<string | null>();
  },
  verify: async ({ body, headers, url }) => body.length > 0 && headers.has("x-token") && url.startsWith("https:"),
});
createInbox({ database: postgresStore({ connectionString: "" }), verify: cloroSignature(""), logger: console });
createInbox({ database: process.env.DB, secret: process.env.SECRET, retry: { backoffMs: (attempt) => attempt * 2 } });

// The type parameters reach every callback and method.
const inbox = createInbox<Brand, Answer>({
  onCompleted({ response }, run) {
    expectTypeOf(response).toEqualTypeOf<Answer>();
    expectTypeOf(run.context).toEqualTypeOf<Brand | undefined>();
  },
  onBatchSettled: (batch) => expectTypeOf(batch.context).toEqualTypeOf<Brand | undefined>(),
  onDead: (delivery) => expectTypeOf(delivery.context).toEqualTypeOf<Brand | undefined>(),
});
expectTypeOf(inbox.fetch).returns.resolves.toEqualTypeOf<Response>();
expectTypeOf((await inbox.stats()).counts).toEqualTypeOf<Record<State, number>>();

// A delivery narrows by status.
const delivery = await inbox.get("id");
if (delivery?.status === "COMPLETED") expectTypeOf(delivery.payload?.response).toEqualTypeOf<Answer | undefined>();
if (delivery?.status === "FAILED") expectTypeOf(delivery.payload?.task.status).toEqualTypeOf<"FAILED" | undefined>();

// A handler takes nothing, options or an inbox, and fits its framework.
express().use(expressHandler()).use("/hooks", expressHandler({})).post("/hooks/:secret", expressHandler(inbox));
createServer(expressHandler());
new Hono<{ Variables: { user: string } }>().route("/", honoHandler()).route("/hooks", honoHandler(inbox));
expectTypeOf(expressHandler(inbox).inbox).toEqualTypeOf<Inbox<Brand, Answer>>();
expectTypeOf(honoHandler(inbox).inbox).toEqualTypeOf<Inbox<Brand, Answer>>();
expressHandler({ onCompleted: ({ response }) => expectTypeOf(response.text).toEqualTypeOf<string | undefined>() });
honoHandler<Brand, Answer>({ onCompleted: ({ response }) => expectTypeOf(response).toEqualTypeOf<Answer>() });

// The test helpers fit an inbox of any types.
await deliver(inbox, completedDelivery({ response: { score: 1 } }), { context: { name: "Acme" } });
await deliver(inbox, failedDelivery({ task: { id: "a" }, response: { error: { code: "BLOCKED" } } }));
expectTypeOf(completedDelivery().response.text).toEqualTypeOf<string | undefined>();

// @ts-expect-error a misspelt option
createInbox({ onComplete() {} });
// @ts-expect-error a misspelt option, given to a handler
expressHandler({ concurency: 1 });
// @ts-expect-error only false turns the secret off
honoHandler({ secret: true });
// @ts-expect-error a result has no error
createInbox({ onCompleted: ({ error }) => error });
// @ts-expect-error an untracked task has no context
createInbox<Brand>({ onCompleted: (_, run) => run.context.name });
// @ts-expect-error verify must give a verdict
createInbox({ verify() {} });
// @ts-expect-error "failed" is a task's status, not a state
inbox.list({ state: "failed" });
// @ts-expect-error discard must be told what to discard
inbox.discard();
// @ts-expect-error a context of another type
inbox.submit([{ taskType: "CHATGPT", payload: {}, context: { id: 1 } }]);
// @ts-expect-error a context of another type
deliver(inbox, completedDelivery(), { context: 1 });
// @ts-expect-error the status has not been tested
delivery?.payload?.response.score;
