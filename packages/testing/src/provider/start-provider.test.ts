import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "./start-provider.ts";

/** A simulator, a receiver that answers with `status`, and a client. */
async function setUp(options = {}, status = 200) {
  const provider = await startProvider({ taskMs: 0, ...options });
  const webhooks = [];
  const receiver = createServer(async (request, response) => {
    webhooks.push({ ...(await json(request)), at: performance.now() });
    response.writeHead(status).end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  onTestFinished(() => provider.close().then(() => void receiver.close()));
  const webhook = { url: `http://127.0.0.1:${receiver.address().port}/hook` };

  async function call(path, init, key) {
    const headers = { authorization: `Bearer ${key}` };
    const reply = await fetch(`${provider.url}/v1/async/task${path}`, { ...init, headers });
    return { status: reply.status, retryAfter: reply.headers.get("retry-after"), ...(await reply.json()) };
  }
  const task = { taskType: "PERPLEXITY", payload: { prompt: "Best earbuds?" }, webhook };
  return {
    provider,
    webhooks,
    webhook,
    submit: (fields = {}, key = provider.apiKey) =>
      call("", { method: "POST", body: JSON.stringify({ ...task, ...fields }) }, key),
    poll: (id) => call(`/${id}`, {}, provider.apiKey),
  };
}

test("runs a task, and reports its cost only in the webhook", async () => {
  const { provider, webhooks, submit, poll } = await setUp();
  const { task, credits } = await submit({ idempotencyKey: "k" }, "any key");
  expect([task.status, credits.creditsCharged]).toEqual(["QUEUED", 0]);
  await provider.idle();

  const ended = { ...task, status: "COMPLETED" };
  expect(webhooks).toMatchObject([{ task: ended, credits: { creditsCharged: 1.25 } }]);
  const { response } = webhooks[0];
  expect(response.text).toContain("Best earbuds?");
  expect(await poll(task.id)).toEqual({ status: 200, retryAfter: null, success: true, task: ended, response });
  expect(provider).toMatchObject({ creditsCharged: 1.25, requests: { submits: 1, polls: 1, refused: 0 } });
});

test("holds a key until its task fails or 24 hours have passed", async () => {
  const { provider, submit, poll } = await setUp({ failRate: 1, speed: 40_000 });
  await submit({ idempotencyKey: "k" });
  await provider.idle();
  expect(provider.tasks).toMatchObject([{ status: "FAILED", creditsCharged: 0 }]);

  provider.update({ failRate: 0 });
  const { task } = await submit({ idempotencyKey: "k" });
  expect(await submit({ idempotencyKey: "k" })).toMatchObject({ status: 409, error: { details: { taskId: task.id } } });
  await expect.poll(() => poll(task.id)).toMatchObject({ status: 404 });
  expect(await submit({ idempotencyKey: "k" })).toMatchObject({ status: 200 });
});

test.each([
  [{ apiKey: "another" }, {}, 401, "UNAUTHORIZED", null],
  [{ credits: 1 }, {}, 402, "INSUFFICIENT_CREDITS", null],
  [{ credits: 1, dialect: "cloro" }, {}, 403, "INSUFFICIENT_CREDITS", null],
  [{ concurrencyLimit: 0, retryAfterSec: 3 }, {}, 429, "PLAN_CONCURRENCY_LIMIT", "3"],
  [{ concurrencyLimit: 0, dialect: "cloro" }, {}, 429, "PLAN_CONCURRENCY_LIMIT", null],
  [{ outageRate: 1 }, {}, 503, "SERVICE_UNAVAILABLE", "1"],
  [{}, { payload: {} }, 400, "VALIDATION_ERROR", null],
  [{}, { webhook: { url: "nowhere" } }, 400, "VALIDATION_ERROR", null],
  [{}, { payload: { prompt: "Hi", country: "AQ" } }, 422, "REGION_UNSUPPORTED", null],
])("with %j, refuses %j with %i", async (options, fields, status, code, retryAfter) => {
  const { provider, submit } = await setUp(options);

  expect(await submit(fields, "key")).toMatchObject({ status, retryAfter, success: false, error: { code } });
  expect(provider.tasks).toEqual([]);
});

test("tries a webhook five times, on the scaled schedule", async () => {
  const { provider, webhooks, submit } = await setUp({ speed: 6000 }, 503);
  await submit();
  await provider.idle();

  expect(provider.tasks).toMatchObject([{ status: "COMPLETED", webhookAttempts: 5, acknowledged: false }]);
  for (const [index, waitMs] of [20, 40, 80, 160].entries()) {
    expect(webhooks[index + 1].at - webhooks[index].at).toBeGreaterThan(waitMs - 5);
  }
});

test("gives the same faults and answers for the same seed", async () => {
  const fates = async (seed) => {
    const { provider, submit } = await setUp({ seed, dropRate: 0.3, repeatRate: 0.5, failRate: 0.2 });
    for (let count = 0; count < 15; count++) await submit();
    await provider.idle();
    return provider.tasks.map(({ webhookAttempts, response }) => ({ webhookAttempts, response }));
  };
  const first = await fates(7);

  expect(new Set(first.map(({ webhookAttempts }) => webhookAttempts))).toEqual(new Set([0, 1, 2]));
  expect(await fates(7)).toEqual(first);
  expect(await fates(8)).not.toEqual(first);
});

test("holds a webhook back until a later one has gone, or for good if it is delayed past the end", async () => {
  const { provider, webhooks, submit } = await setUp({ delayMs: 3_600_000 });
  for (const [idempotencyKey, delayRate, reorderRate] of [
    ["delayed", 1, 0],
    ["overtaken", 0, 1],
    ["prompt", 0, 0],
  ]) {
    provider.update({ delayRate, reorderRate });
    await submit({ idempotencyKey });
    await expect.poll(() => provider.tasks.at(-1).status).toBe("COMPLETED");
  }

  await expect.poll(() => webhooks.map(({ task }) => task.idempotencyKey)).toEqual(["prompt", "overtaken"]);
});

test("creates the task whose reply it cuts", async () => {
  const { provider, submit } = await setUp({ cutRate: 1 });

  await expect(submit()).rejects.toThrow();
  expect(provider.tasks).toHaveLength(1);
});

test("speaks cloro's dialect, and fails a task whose respond throws", async () => {
  const respond = ({ payload }) => payload.answer ?? Promise.reject(new Error("No idea."));
  const { provider, webhook, submit, poll } = await setUp({ dialect: "cloro", respond });
  const good = await submit({ payload: { prompt: "Hi", answer: { text: "Hello" } } });
  const bad = await submit();
  await provider.idle();

  expect(await poll(good.task.id)).toMatchObject({
    task: { idempotencyKey: null },
    credits: { creditsCharged: 1.25 },
    response: { text: "Hello" },
    webhook,
  });
  expect((await poll(bad.task.id)).response).toEqual({ error: { code: "ENGINE_ERROR", message: "No idea." } });
});

test("names a bad option", async () => {
  await expect(startProvider({ dropRate: 20 })).rejects.toThrow("dropRate must be a number from 0 to 1");
  await expect(startProvider({ drop: 0.2 })).rejects.toThrow("drop is not known");
  const { provider } = await setUp();
  expect(() => provider.update({ port: 1 })).toThrow("port is not known");
});
