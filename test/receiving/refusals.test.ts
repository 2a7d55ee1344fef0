import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { newInbox, post } from "../support/stores.ts";
import { describeOnAdapters, inChunks, refusal, sharedApp } from "./apps.ts";

const LIMIT = 200_000;
const TOO_LARGE = refusal(413, /maxBodyBytes \(200000\)/);

const ofSize = (bytes) => Buffer.from(JSON.stringify(completedDelivery()).padEnd(bytes));
const nested = (id, levels) =>
  `{"task":{"id":"${id}","status":"COMPLETED"},"response":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

const SPACES = Buffer.alloc(8 * 1024 * 1024, " ");
const BOMBS = {
  // Members of a gzip file can be joined, so this one inflates to 128 MiB.
  gzip: Buffer.concat(Array(16).fill(gzipSync(SPACES))),
  deflate: deflateSync(SPACES),
  br: brotliCompressSync(SPACES, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
};

describeOnAdapters("a refusal", (mount) => {
  const app = sharedApp(mount, { maxBodyBytes: LIMIT });

  async function expectNothingStored(send) {
    const before = await app.stored();
    await send();
    expect(await app.stored()).toEqual(before);
  }

  test.each([
    ["", /empty/],
    ["<html>Hello</html>", /not valid JSON/],
    ['{"task":{"id":"cut","status":"COMPL', /not valid JSON/],
    ["null", /an object with a task/],
    ["[]", /an object with a task/],
    ['{"event":"ping"}', /task must be an object/],
    ['{"task":{"status":"COMPLETED"}}', /task\.id/],
    ['{"task":{"id":"","status":"COMPLETED"}}', /task\.id/],
    ['{"task":{"id":{},"status":"COMPLETED"}}', /task\.id/],
    ['{"task":{"id":"no-status"}}', /task\.status/],
  ])("of '%s' is a 400 that names the cause, and the body is kept", async (body, cause) => {
    expect(await app.post(body)).toMatchObject(refusal(400, cause));

    const [{ taskId }] = await app.stored();
    const lastError = expect.stringMatching(cause);
    expect(await app.inbox.get(taskId)).toMatchObject({ state: "invalid", body, lastError });
    expect(await app.takeCalls()).toEqual([]);
  });

  test.each([
    [{ "content-encoding": "gzip" }, Buffer.from("{}"), /not valid gzip/],
    [{ "content-encoding": "gzip" }, gzipSync(ofSize(1000)).subarray(0, 60), /not valid gzip/],
    [{ "content-encoding": "br" }, Buffer.from("{}"), /not valid br/],
    [{ "content-encoding": "compress" }, ofSize(0), /Content-Encoding must be/],
    [{ "content-type": "application/json; charset=klingon" }, Buffer.from([0xff]), /charset/],
    [{}, Buffer.from(JSON.stringify(completedDelivery({ response: "Café" })), "latin1"), /not UTF-8/],
  ])("of bytes that do not fit %j is a 400", async (headers, body, cause) => {
    expect(await app.post(body, { headers })).toMatchObject(refusal(400, cause));
    expect((await app.stored())[0]).toMatchObject({ state: "invalid", lastError: expect.stringMatching(cause) });
  });

  test("quotes nothing from the body, and keeps only the start of a long one", async () => {
    const { text } = await app.post("<script>".repeat(20_000));

    expect(text).not.toContain("script");
    const [{ id }] = await app.stored();
    expect((await app.inbox.get({ id })).body).toHaveLength(64 * 1024);
  });

  test("begins one level past the limit on nesting", async () => {
    expect((await app.post(nested("deep", 1000))).status).toBe(200);
    expect(await app.post(nested("deeper", 1001))).toMatchObject(refusal(400, /limit of 1000 levels/));
    expect(await app.post("[".repeat(LIMIT))).toMatchObject(refusal(400, /limit of 1000 levels/));
    expect((await app.takePayloads()).map(({ task }) => task.id)).toEqual(["deep"]);
  });

  test.each([
    ["a declared length", (bytes) => [bytes]],
    ["chunks", (bytes) => [inChunks(bytes, 16_384)]],
    ["gzip", (bytes) => [gzipSync(bytes), { headers: { "content-encoding": "gzip" } }]],
  ])("begins one byte past maxBodyBytes, with %s", async (_, form) => {
    await expectNothingStored(async () => expect(await app.post(...form(ofSize(LIMIT + 1)))).toMatchObject(TOO_LARGE));
    expect((await app.post(...form(ofSize(LIMIT)))).status).toBe(200);
    expect(await app.takeCalls()).toHaveLength(1);
  });

  test("reaches a sender that is far from the end of its body", async () => {
    expect(await app.post(SPACES)).toMatchObject(TOO_LARGE);
    expect(await app.post(inChunks(SPACES, 65_536))).toMatchObject(TOO_LARGE);
  });

  test.each(Object.keys(BOMBS))("stops a small %s body that inflates far past the limit", async (encoding) => {
    const headers = { "content-encoding": encoding };
    expect(BOMBS[encoding].length).toBeLessThan(LIMIT);
    await expectNothingStored(async () =>
      expect(await app.post(BOMBS[encoding], { headers })).toMatchObject(TOO_LARGE),
    );
  });
});

test("the default limit is 16 MiB", async () => {
  const inbox = newInbox({ database: ":memory:" });
  expect((await post(inbox, ofSize(16 * 1024 * 1024))).status).toBe(200);
  expect((await post(inbox, ofSize(16 * 1024 * 1024 + 1))).status).toBe(413);
});
