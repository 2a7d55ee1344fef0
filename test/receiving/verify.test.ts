import { createHmac } from "node:crypto";
import { gzipSync } from "node:zlib";
import { cloroSignature } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { beforeEach, expect, test, vi } from "vitest";
import { describeOnAdapters, HOOK, refusal, sharedApp, TRY_AGAIN } from "./apps.ts";

const SIGNING_KEY = "whsec_0123456789abcdef";
const PROBE = { "x-querying-webhooks-probe": "1" };

function signed(body, { key = SIGNING_KEY, ageSeconds = 0 } = {}) {
  const timestamp = String(Math.round(Date.now() / 1000) - ageSeconds);
  const signature = createHmac("sha256", key).update(`${timestamp}.${body}`).digest("hex");
  return { "x-cloro-timestamp": timestamp, "x-cloro-signature": `v1=${signature}` };
}

describeOnAdapters("verify", (mount) => {
  const verify = vi.fn();
  const app = sharedApp(mount, { verify, maxBodyBytes: 1_000_000 });
  beforeEach(() => void verify.mockReset());

  test.each([
    ["false", () => false],
    ["a promise of false", async () => false],
    ["nothing", () => {}],
  ])("that returns %s gives 401, and nothing is stored", async (_, verdict) => {
    verify.mockImplementation(verdict);
    for (const body of [completedDelivery(), "junk"])
      expect(await app.post(body)).toMatchObject(refusal(401, /verify/));
    expect(await app.stored()).toEqual([]);
  });

  test("that throws or rejects gives 503, and its error goes only to the log", async () => {
    verify.mockRejectedValueOnce(new Error("The key server is down.")).mockImplementation(() => JSON.parse("{"));
    for (const answer of [await app.post(completedDelivery()), await app.post(completedDelivery())]) {
      expect(answer).toMatchObject(TRY_AGAIN);
      expect(answer.text).not.toContain("key server");
    }
    expect(app.log).toContainEqual(
      expect.objectContaining({ level: "error", error: expect.stringMatching(/key server/) }),
    );
    expect(await app.stored()).toEqual([]);
  });

  test("is not asked about the doctor's probe, which is read in full and never stored", async () => {
    const body = JSON.stringify(completedDelivery()).padEnd(500_000);
    const { status, text } = await app.post(body, { headers: PROBE });

    expect(status).toBe(200);
    expect(JSON.parse(text)).toMatchObject({ storeId: expect.stringMatching(/^[\da-f-]{36}$/), bytes: 500_000 });
    expect(verify).not.toHaveBeenCalled();
    expect(await app.stored()).toEqual([]);
    expect((await app.inbox.stats()).lastWebhookAt).toBeNull();
  });

  test("leaves the probe subject to the secret and the size limit", async () => {
    expect((await app.post("{}", { headers: PROBE, path: "/hooks/wrong" })).status).toBe(404);
    expect((await app.post("{}".padEnd(1_000_001), { headers: PROBE })).status).toBe(413);
  });

  test("is given the bytes as sent, Web headers and the whole URL", async () => {
    verify.mockResolvedValue(true);
    const sent = Buffer.from(`\uFEFF${JSON.stringify(completedDelivery({ response: "Café" }), null, "\t")}\r\n`);
    expect((await app.post(sent, { path: `${HOOK}?a=1`, headers: { "X-Token": "abc" } })).status).toBe(200);

    const [[{ body, headers, url }]] = verify.mock.calls;
    expect(body).toEqual(sent);
    expect(headers).toBeInstanceOf(Headers);
    expect(Object.fromEntries(headers)).toMatchObject({ "x-token": "abc", "content-type": "application/json" });
    expect(new URL(url)).toMatchObject({ protocol: "http:", pathname: HOOK, search: "?a=1" });
  });

  test("as cloroSignature takes what was signed within 300 s, compressed or not", async () => {
    verify.mockImplementation(cloroSignature(SIGNING_KEY));
    const body = JSON.stringify(completedDelivery({ response: "東京" }), null, 1);

    for (const ageSeconds of [0, 280, -280])
      expect((await app.post(body, { headers: signed(body, { ageSeconds }) })).status).toBe(200);
    expect((await app.post(gzipSync(body), { headers: { ...signed(body), "content-encoding": "gzip" } })).status).toBe(
      200,
    );
  });

  test.each([
    ["no signature", () => ({})],
    ["another key", (body) => signed(body, { key: "whsec_another" })],
    ["another body", (body) => signed(`${body} `)],
    ["an old timestamp", (body) => signed(body, { ageSeconds: 320 })],
    ["a future timestamp", (body) => signed(body, { ageSeconds: -320 })],
    ["no timestamp", (body) => ({ ...signed(body), "x-cloro-timestamp": null })],
    ["a timestamp that is not a number", (body) => ({ ...signed(body), "x-cloro-timestamp": "now" })],
    ["a short signature", (body) => ({ ...signed(body), "x-cloro-signature": "v1=abc" })],
  ])("as cloroSignature refuses %s", async (_, headersFor) => {
    verify.mockImplementation(cloroSignature(SIGNING_KEY));
    const body = JSON.stringify(completedDelivery());
    expect((await app.post(body, { headers: headersFor(body) })).status).toBe(401);
  });
});

test("cloroSignature refuses a missing secret at once", () => {
  for (const secret of [undefined, ""])
    expect(() => cloroSignature(secret)).toThrow(/secret must be a non-empty string/);
});
