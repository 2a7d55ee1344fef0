import { once } from "node:events";
import express from "express";
import { webhookHandler } from "querying-webhooks/express";
import { startProvider } from "querying-webhooks/testing";
import { expect, onTestFinished, test } from "vitest";
import { newInbox, newPlace } from "../support/stores.ts";
import { postgresUrl } from "./kit.ts";

const tasks = (run) =>
  Array.from({ length: 20 }, (_, n) => ({ taskType: "GEMINI", payload: { prompt: "?" }, context: `${run} ${n}` }));

/** The guide's test for an inbox that can be taken away. */
async function isDrained(inbox) {
  const { openTasks, counts } = await inbox.stats();
  return openTasks + counts.pending + counts.running + counts.dead === 0;
}

test.skipIf(!postgresUrl)("the guide's move from SQLite to Postgres loses and repeats nothing", async () => {
  const provider = await startProvider({ taskMs: 500, dropRate: 0.2, repeatRate: 0.3, delayRate: 0.3 });
  onTestFinished(() => provider.close());
  let router = express.Router();
  const server = express()
    .use((...args) => router(...args))
    .listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");

  const results = [];
  const settled = [];
  const mount = (path, place, secret, onCompleted = (_, { context }) => results.push(context)) => {
    const webhookUrl = `http://127.0.0.1:${server.address().port}${path}`;
    const inbox = newInbox(place, {
      secret,
      onCompleted,
      onBatchSettled: ({ id }) => settled.push(id),
      retry: { maxAttempts: 1000, backoffMs: () => 200 },
      provider: { apiKey: provider.apiKey, baseUrl: provider.url, webhookUrl, pollAfterMs: 1000 },
    });
    router.use(path, webhookHandler(inbox));
    return inbox;
  };
  const sqlite = newPlace("SQLite");
  const OLD_SECRET = "qwh_the_secret_of_the_old_inbox_0123";

  // At the switch, the old release has results that await a retry, and tasks under way or not yet sent.
  const before = mount("/hooks", sqlite, OLD_SECRET, () => Promise.reject(new Error("Not yet.")));
  await before.submit(tasks("monday"), { batchId: "monday" });
  await expect.poll(async () => (await before.stats()).counts.pending).toBeGreaterThan(0);
  await before.submit(tasks("tuesday"), { batchId: "tuesday" });
  expect(await isDrained(before)).toBe(false);
  await before.close();

  router = express.Router();
  const inbox = mount("/hooks-2", newPlace("Postgres"), "qwh_the_secret_of_the_new_inbox_0123");
  const old = mount("/hooks", sqlite, OLD_SECRET);
  await inbox.submit(tasks("wednesday"), { batchId: "wednesday" });
  await provider.idle();
  await expect.poll(async () => (await isDrained(old)) && (await isDrained(inbox))).toBe(true);
  await provider.idle();

  const days = ["monday", "tuesday", "wednesday"];
  const contexts = days.flatMap(tasks).map(({ context }) => context);
  expect(results.sort()).toEqual(contexts.sort());
  expect(settled.sort()).toEqual(days);
  expect(provider.tasks).toHaveLength(60);
  expect(await old.stats()).toMatchObject({ counts: { done: 40 }, wrongSecret: 0 });
  expect(await inbox.stats()).toMatchObject({ counts: { done: 20 }, wrongSecret: 0 });
});
