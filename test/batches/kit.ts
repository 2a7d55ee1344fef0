import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { webhookHandler } from "querying-webhooks/express";
import { startProvider } from "querying-webhooks/testing";
import { expect, onTestFinished } from "vitest";
import { newInbox, recordingLogger } from "../support/stores.ts";

export const API_KEY = "key-that-must-never-leak";
const COUNTERS = ["open", "completed", "failed", "duplicate", "dead", "missing", "rejected", "cancelled"];

export async function newProvider(options = {}) {
  const provider = await startProvider({ apiKey: API_KEY, ...options });
  onTestFinished(() => provider.close());
  return provider;
}

/** A server on loopback, which is closed when the test ends. */
export async function serve(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** A provider whose every answer the test writes, as `[status, body, headers]`. */
export async function scriptedProvider(answer) {
  const requests = [];
  const url = await serve(async (request, response) => {
    const seen = request.method === "POST" ? { task: await json(request) } : { id: request.url.split("/").at(-1) };
    requests.push({ ...seen, at: Date.now() });
    const [status, body, headers] = await answer(seen, requests.length);
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  return { url, requests };
}

export const accepted = (id) => [200, { success: true, task: { id, status: "QUEUED" } }];
export const refused = (status, code, details?) => [
  status,
  { success: false, error: { code, message: "No.", details } },
];

/** An inbox that records what its callbacks are given. `provider` is anything with a `url`. */
export function newApp(place, { provider, webhookUrl, pollAfterMs, apiKey = API_KEY, ...options } = {}) {
  const seen = { completed: [], failed: [], settled: [] };
  const record = (calls) => (payload, run) => calls.push({ ...payload, context: run.context, batchId: run.batchId });
  const logger = recordingLogger();
  const inbox = newInbox(place, {
    logger,
    onCompleted: record(seen.completed),
    onFailed: record(seen.failed),
    onBatchSettled: record(seen.settled),
    provider: provider && { apiKey, baseUrl: provider.url, webhookUrl, pollAfterMs },
    ...options,
  });
  return { inbox, ...seen, logged: (level) => logger.lines.filter((line) => line.level === level) };
}

/** The same behind a server, which refuses every webhook while `isDown`. */
export async function newServedApp(place, options) {
  const webhookUrl = await serve((request, response) => (app.isDown ? request.destroy() : handler(request, response)));
  const app = { ...newApp(place, { webhookUrl, ...options }), webhookUrl, isDown: false };
  const handler = webhookHandler(app.inbox);
  return app;
}

export function tasksOf(count, fields = (_index) => ({})) {
  return Array.from({ length: count }, (_, index) => ({
    taskType: "PERPLEXITY",
    payload: { prompt: `question ${index}` },
    context: { index },
    ...fields(index),
  }));
}

/** The counters that are not 0, after checking them against `total` and against the members. */
export async function countsOf(inbox, batchId) {
  const batch = await inbox.batch(batchId);
  const { items } = await inbox.tasks({ batchId, limit: 500 });
  expect(items).toHaveLength(batch.total);
  for (const name of COUNTERS) expect(batch[name], name).toBe(items.filter(({ state }) => state === name).length);
  return Object.fromEntries(COUNTERS.filter((name) => batch[name] > 0).map((name) => [name, batch[name]]));
}

/** Waits for the batch and for its `onBatchSettled`, and gives its counters. */
export async function finish(inbox, batchId) {
  await inbox.waitForBatch(batchId);
  await inbox.idle();
  return countsOf(inbox, batchId);
}

export async function untilSent(inbox) {
  await expect.poll(async () => (await inbox.stats()).unsentTasks).toBe(0);
}
