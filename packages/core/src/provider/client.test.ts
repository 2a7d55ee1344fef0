import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ProviderClient } from "./client.ts";

const { signal } = new AbortController();
const PAGE = "<html><body>Something went wrong</body></html>";
const error = (code, details?) => ({ success: false, error: { code, message: "No.", details } });

async function clientOf(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, client: new ProviderClient(`http://127.0.0.1:${server.address().port}/`, "key", (text) => text) };
}

async function answering(status, body, headers = {}) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  return (await clientOf((_, response) => response.writeHead(status, headers).end(text))).client;
}

describe("send", () => {
  const first = { kind: "deferred", keepsPlace: true };
  const last = { kind: "deferred", keepsPlace: false };
  const unanswered = { kind: "unanswered" };
  const rejected = (code) => ({ kind: "rejected", error: { code, message: "No." } });

  test.each([
    [200, { task: { id: "a" } }, { kind: "accepted", taskId: "a" }, undefined],
    [
      409,
      error("RESOURCE_ALREADY_EXISTS", { taskId: "a" }),
      { kind: "accepted", taskId: "a", existed: true },
      undefined,
    ],
    [400, error("VALIDATION_ERROR"), rejected("VALIDATION_ERROR"), undefined],
    [422, error("REGION_UNSUPPORTED"), rejected("REGION_UNSUPPORTED"), undefined],
    [429, error("PLAN_CONCURRENCY_LIMIT"), first, "limit"],
    [429, PAGE, first, "limit"],
    [429, error("KEY_DAILY_CREDIT_LIMIT"), last, "account"],
    [401, PAGE, last, "account"],
    [402, error("INSUFFICIENT_CREDITS"), last, "account"],
    [403, error("INSUFFICIENT_CREDITS"), last, "account"],
    [503, error("SERVICE_UNAVAILABLE"), last, "outage"],
    [400, PAGE, last, "outage"],
    [404, PAGE, last, "outage"],
    [422, error("NEVER_SEEN_BEFORE"), last, "task"],
    [409, error("RESOURCE_ALREADY_EXISTS"), unanswered, "task"],
    [500, error("VALIDATION_ERROR"), unanswered, "task"],
    [503, PAGE, unanswered, "outage"],
    [200, PAGE, unanswered, "outage"],
    [200, "null", unanswered, "outage"],
  ])("sorts %i %j", async (status, body, outcome, kind) => {
    const answer = await (await answering(status, body)).send({}, signal);

    expect([answer.outcome, answer.trouble?.kind]).toEqual([outcome, kind]);
  });

  test("reads the wait from the header or the body, within an hour", async () => {
    const waitMs = async (details, headers) =>
      (await (await answering(429, error("BUSY", details), headers)).send({}, signal)).trouble.retryAfterMs;

    expect(await waitMs({ retryAfterSec: 9 }, { "retry-after": "2" })).toBe(2000);
    expect(await waitMs({ retryAfterSec: 1.5 }, {})).toBe(1500);
    expect(await waitMs({}, { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" })).toBe(3_600_000);
    expect(await waitMs({}, { "retry-after": "soon" })).toBeUndefined();
  });

  test("follows no redirect, so the key goes nowhere else", async () => {
    const seen = [];
    const { client } = await clientOf(({ url, headers }, response) => {
      seen.push([url, headers.authorization]);
      response.writeHead(307, { location: "/elsewhere" }).end();
    });

    expect((await client.send({}, signal)).outcome).toEqual(last);
    expect(seen).toEqual([["/v1/async/task", "Bearer key"]]);
  });

  test("gives up on a reply that stalls, and counts the task as possibly created", async () => {
    const { client, server } = await clientOf((_, response) => response.write("{"));
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    const answer = client.send({}, signal);
    await once(server, "request");
    vi.advanceTimersByTime(10_000).useRealTimers();

    expect(await answer).toMatchObject({
      outcome: unanswered,
      trouble: { error: { message: "No answer came in time." } },
    });
  });

  test("knows that a refused connection created nothing", async () => {
    const { client, server } = await clientOf(() => {});
    await once(server.close(), "close");

    expect((await client.send({}, signal)).outcome).toEqual(first);
  });
});

describe("poll", () => {
  const done = { id: "a", status: "COMPLETED" };
  const failed = { id: "a", status: "FAILED" };
  const webhook = { url: "https://example.com/secret" };

  test.each([
    [
      { task: { ...done, webhook }, webhook, response: 1 },
      { task: done, credits: null, response: 1 },
    ],
    [
      { task: done, credits: { creditsCharged: 0 } },
      { task: done, credits: null },
    ],
    [
      { task: done, credits: { creditsCharged: 0.5 } },
      { task: done, credits: { creditsCharged: 0.5 } },
    ],
    [
      { task: failed, error: "A", response: { error: null } },
      { task: failed, credits: null, response: { error: "A" } },
    ],
    [
      { task: failed, error: "A", response: "B" },
      { task: failed, credits: null, response: "B" },
    ],
  ])("rebuilds %j as a webhook", async (reply, payload) => {
    const { result } = await (await answering(200, reply)).poll("a", signal);

    expect(JSON.parse(String(result))).toEqual(payload);
  });

  test.each([
    [200, { task: { id: "a", status: "PROCESSING" } }, undefined],
    [404, error("RESOURCE_NOT_FOUND"), undefined],
    [200, { task: { ...done, id: "another" } }, "outage"],
    [200, PAGE, "outage"],
    [401, error("UNAUTHORIZED"), "account"],
  ])("finds no result in %i %j", async (status, body, kind) => {
    const { result, trouble } = await (await answering(status, body)).poll("a", signal);

    expect([result, trouble?.kind]).toEqual([undefined, kind]);
  });

  test("keeps an id inside its segment of the path", async () => {
    const { client, server } = await clientOf((_, response) => response.end());
    const [[request]] = await Promise.all([once(server, "request"), client.poll("../a?b", signal)]);

    expect(request.url).toBe("/v1/async/task/..%2Fa%3Fb");
  });
});
