import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnAdapters, HOOK, inChunks, sharedApp } from "./apps.ts";

const PRINTED_RESULT = {
  task: {
    id: "8f2c1e40-...",
    taskType: "PERPLEXITY",
    status: "COMPLETED",
    priority: 1,
    createdAt: "2026-07-09T04:12:00.000Z",
    idempotencyKey: "job-42:prompt-7:perplexity",
  },
  credits: { creditsToCharge: 3, creditsCharged: 3 },
  response: {
    text: "The best wireless earbuds in 2026 are ...",
    sources: [{ position: 1, url: "https://...", label: "..." }],
  },
};
const PRINTED_FAILURE = {
  task: { id: "8f2c1e40-...", status: "FAILED", "...": "..." },
  credits: { creditsToCharge: 3, creditsCharged: 0 },
  response: { error: "ENGINE_TIMEOUT: The engine did not answer before the task deadline." },
};

describeOnAdapters("a delivery", (mount) => {
  const app = sharedApp(mount);

  async function expectDelivered(payload, body = payload, init = undefined) {
    expect(await app.post(body, init)).toMatchObject({ status: 200, text: "" });
    expect(await app.takeCalls()).toEqual([{ callback: "onCompleted", payload }]);
  }

  test("runs each callback once for the provider's two examples, which share an id", async () => {
    for (const example of [PRINTED_RESULT, PRINTED_FAILURE, PRINTED_RESULT, PRINTED_FAILURE])
      expect((await app.post(JSON.stringify(example, null, 2))).status).toBe(200);

    const error = { code: "ENGINE_TIMEOUT", message: "The engine did not answer before the task deadline." };
    expect(await app.takeCalls()).toEqual([
      { callback: "onCompleted", payload: PRINTED_RESULT },
      { callback: "onFailed", payload: { ...PRINTED_FAILURE, error } },
    ]);
  });

  test.each(["/", "?source=x", "/?source=x", "?next=/a/b/"])("is taken at a URL that ends in %s", async (ending) => {
    const payload = completedDelivery();
    await expectDelivered(payload, payload, { path: HOOK + ending });
  });

  test.each([
    null,
    "text/plain",
    'Application/JSON; charset="UTF-8"',
    "application/json;charset=utf8",
    "application/x-www-form-urlencoded",
    "application/octet-stream",
    "nonsense",
  ])("is taken with a Content-Type of %s", async (type) => {
    const payload = completedDelivery({ response: { text: "Café 東京" } });
    await expectDelivered(payload, payload, { headers: { "content-type": type } });
  });

  test.each([
    ["gzip", gzipSync],
    ["GZIP", gzipSync],
    ["x-gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
    ["identity", Buffer.from],
  ])("is taken with a Content-Encoding of %s, whole or in chunks", async (encoding, compress) => {
    for (const wrap of [(bytes) => bytes, (bytes) => inChunks(bytes, 50)]) {
      const payload = completedDelivery();
      const body = wrap(compress(JSON.stringify(payload)));
      await expectDelivered(payload, body, { headers: { "content-encoding": encoding } });
    }
  });

  test("is taken in chunks that split its characters", async () => {
    const payload = completedDelivery({ response: { text: "😀東é".repeat(20) } });
    await expectDelivered(payload, inChunks(Buffer.from(JSON.stringify(payload)), 7));
  });

  test("of 500 KB arrives whole", async () => {
    await expectDelivered(completedDelivery({ response: { text: "ab".repeat(250_000) } }));
  });

  test.each([
    ["a response with a field named error", { response: { error: "none", text: "Fine." } }],
    ["half a credit", { credits: { creditsToCharge: 0.5, creditsCharged: 0.5 } }],
    ["null credits and a null response", { credits: null, response: null }],
    ["an unknown task type", { task: { taskType: "NEXT_YEARS_ENGINE" } }],
    ["unknown fields", { task: { region: "de" }, credits: { plan: "pro" }, trace: [1, { deep: null }] }],
    ["null fields", { task: { idempotencyKey: null, taskType: null, createdAt: null, priority: null } }],
    ["fields of other types", { task: { idempotencyKey: {}, taskType: 7, createdAt: [] }, response: "Text." }],
    ["a key and a type of __proto__", { task: { idempotencyKey: "__proto__", taskType: "__proto__" } }],
    ["an id of constructor", { task: { id: "constructor" } }],
  ])("reaches onCompleted as sent, with %s", async (_, overrides) => {
    await expectDelivered(completedDelivery(overrides));
  });

  test("needs only an id and a status", async () => {
    await expectDelivered({ task: { id: "bare", status: "COMPLETED" } });
  });

  test("keeps a field named __proto__ as data", async () => {
    const body = '{"task":{"id":"proto","status":"COMPLETED"},"response":{"__proto__":{"polluted":true}}}';
    await app.post(body);

    const [payload] = await app.takePayloads();
    expect(JSON.stringify(payload)).toBe(body);
    expect(payload.response.polluted).toBeUndefined();
  });

  test.each([
    [{ error: "RATE_LIMIT: Slow down." }, { code: "RATE_LIMIT", message: "Slow down." }],
    [{ error: "It broke: twice." }, { code: null, message: "It broke: twice." }],
    [{ error: { code: "BLOCKED", message: "No entry." } }, { code: "BLOCKED", message: "No entry." }],
    [{ text: "Looks like a result." }, { code: null, message: "The provider gave no reason." }],
    [undefined, { code: null, message: "The provider gave no reason." }],
  ])("gives onFailed a usable error for a response of %j", async (response, error) => {
    const payload = failedDelivery({ response });
    expect((await app.post(payload)).status).toBe(200);
    expect(await app.takeCalls()).toEqual([{ callback: "onFailed", payload: { ...payload, error } }]);
  });

  test("that comes 50 times at once is acknowledged 50 times, and runs once", async () => {
    const payload = completedDelivery();
    const answers = await Promise.all(Array.from({ length: 50 }, () => app.post(payload)));

    expect(answers.map(({ status }) => status)).toEqual(Array(50).fill(200));
    expect(await app.takePayloads()).toEqual([payload]);
    expect((await app.inbox.get(payload.task.id)).redeliveries).toBe(49);
  });

  test("gets through under a key that was used a day before", async () => {
    for (const createdAt of ["2026-07-09T04:00:00Z", "2026-07-10T04:00:00Z"])
      await expectDelivered(completedDelivery({ task: { idempotencyKey: "daily", createdAt } }));
  });

  test("gets through under the key of a task that failed", async () => {
    await app.post(failedDelivery({ task: { idempotencyKey: "resubmitted" } }));
    await app.takeCalls();
    await expectDelivered(completedDelivery({ task: { idempotencyKey: "resubmitted" } }));
  });

  test("under a held key is acknowledged, and runs nothing", async () => {
    await expectDelivered(completedDelivery({ task: { idempotencyKey: "held" } }));
    expect((await app.post(completedDelivery({ task: { id: "second", idempotencyKey: "held" } }))).status).toBe(200);

    expect(await app.takeCalls()).toEqual([]);
    expect((await app.inbox.get("second")).state).toBe("duplicate");
  });

  test.each(["PROCESSING", "completed", "SETTLED", ""])(
    "with a status of '%s' is acknowledged and kept as invalid, and its result still runs",
    async (status) => {
      const id = `status-${status}`;
      expect((await app.post({ task: { id, status } })).status).toBe(200);

      expect(await app.takeCalls()).toEqual([]);
      expect(await app.inbox.get(id)).toMatchObject({ state: "invalid", lastError: expect.stringMatching(/status/) });
      expect(app.log).toContainEqual(expect.objectContaining({ level: "warn", taskId: "status-PROCESSING" }));
      await expectDelivered(completedDelivery({ task: { id } }));
    },
  );
});
