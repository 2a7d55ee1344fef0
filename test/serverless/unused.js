// Makes an inbox as a build would. It prints the timers, sockets, threads and file requests that this began.
import { createHook } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import { webhookHandler as forExpress } from "querying-webhooks/express";
import { webhookHandler as forHono } from "querying-webhooks/hono";
import { databaseFromEnv } from "../support/database-from-env.js";

await setImmediate();
const begun = new Set();
createHook({ init: (_, type) => begun.add(type) }).enable();

const provider = { apiKey: "key", baseUrl: "http://127.0.0.1:1" };
const options = { database: databaseFromEnv(), background: false, provider, onCompleted() {} };
const [{ inbox }] = [forExpress(options), forHono(options)];

await setImmediate();
const resources = [...begun].filter((type) => !["PROMISE", "Immediate", "RANDOMBYTESREQUEST"].includes(type));
const firstUse = await inbox.tick().then(
  () => "works",
  (error) => error.message,
);
console.log(JSON.stringify({ resources, firstUse }));
