import { Hono } from "hono";
import { webhookHandler } from "querying-webhooks/hono";

new Hono().route("/hooks", webhookHandler({ onFailed: ({ error }) => error.message.length }));

// @ts-expect-error A misspelt option.
webhookHandler({ onComplete() {} });
