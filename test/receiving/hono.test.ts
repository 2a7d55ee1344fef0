import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { webhookHandler } from "querying-webhooks/hono";
import { completedDelivery } from "querying-webhooks/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SECRET } from "../support/stores.ts";
import { HONO_TRANSPORTS, HOOK, inChunks, startApp } from "./apps.ts";

const echo = async (c) => c.text(`${c.req.method} ${await c.req.raw.text()}`, 202);
const after = (read) => async (c, next) => {
  await read(c);
  await next();
};

describe.each(Object.entries(HONO_TRANSPORTS))("%s", (_, serve) => {
  /** `build` adds the handler to a new app. */
  const start = (build, options) => startApp((inbox) => serve(build(new Hono(), webhookHandler(inbox))), options);

  test("a mount at the root leaves every other request to the application, unread", async () => {
    const app = await start((app, webhooks) => app.route("/", webhooks).all("*", echo));

    expect((await app.send("/")).status).toBe(202);
    for (const path of ["/", "/orders", "/hooks/wrong", "/hooks/qwh_wrong0123456789abcdef"])
      expect(await app.post("mine", { path })).toMatchObject({ status: 202, text: "POST mine" });
    expect(await app.stored()).toEqual([]);
    expect((await app.post(completedDelivery(), { path: `/${SECRET}` })).status).toBe(200);
  });

  test.each([
    ["c.req.json()", after((c) => c.req.json())],
    ["c.req.text()", after((c) => c.req.text())],
    ["c.req.arrayBuffer()", after((c) => c.req.arrayBuffer())],
    ["c.req.blob()", after((c) => c.req.blob())],
    ["a clone of the request", after((c) => c.req.raw.clone().text())],
    ["a look at c.req.raw.body", after((c) => c.req.raw.body)],
    ["bodyLimit()", bodyLimit({ maxSize: 1_000_000 })],
    ["cors()", cors()],
  ])("takes 500 KB, byte for byte, after %s", async (_, middleware) => {
    const verify = vi.fn(() => true);
    const app = await start((app, webhooks) => app.use(middleware).route("/hooks", webhooks), { verify });
    const payloads = [1, 2].map(() => completedDelivery({ response: { text: "é".repeat(250_000) } }));
    const [whole, chunked] = payloads.map((payload) => JSON.stringify(payload, null, 2));

    expect((await app.post(whole)).status).toBe(200);
    expect((await app.post(inChunks(Buffer.from(chunked), 65_536))).status).toBe(200);
    expect(await app.takePayloads()).toEqual(payloads);
    expect(verify.mock.calls.map(([{ body }]) => String(body))).toEqual([whole, chunked]);
  });

  test("under a prefix, it takes its secret with a trailing slash or a query", async () => {
    const app = await start((app, webhooks) => app.route("/api/v2", new Hono().route("/hooks", webhooks)));

    for (const ending of ["", "/", "?source=x"])
      expect((await app.post(completedDelivery(), { path: `/api/v2${HOOK}${ending}` })).status).toBe(200);
    expect((await app.post(completedDelivery())).status).toBe(404);
  });

  test.each([
    ["/", (app, webhooks) => app.route("/", webhooks)],
    ["/hooks", (app, webhooks) => app.route("/hooks", webhooks)],
    ["/slash", (app, webhooks) => app.route("/slash/", webhooks)],
    ["/base/hooks", (app, webhooks) => app.basePath("/base").route("/hooks", webhooks)],
    ["/acme/hooks", (app, webhooks) => app.route("/:tenant", new Hono().route("/hooks", webhooks))],
  ])("with secret: false, it takes a POST to exactly %s", async (path, build) => {
    const app = await start((app, webhooks) => build(app, webhooks).all("*", echo), { secret: false });
    const under = path.replace(/\/?$/, "/");

    for (const ours of [path, under, `${path}?source=x`])
      expect((await app.post(completedDelivery(), { path: ours })).status, ours).toBe(200);
    for (const other of [`${under}more`, `${under}${SECRET}`])
      expect(await app.post("mine", { path: other })).toMatchObject({ status: 202, text: "POST mine" });
    expect((await app.send(path)).status).toBe(202);
  });
});

test("with background: false, the callback runs under the platform's waitUntil", async () => {
  const onCompleted = vi.fn();
  const webhooks = webhookHandler({ database: ":memory:", secret: SECRET, background: false, onCompleted });
  onTestFinished(() => webhooks.inbox.close());
  const work = [];
  const init = { method: "POST", body: JSON.stringify(completedDelivery()) };

  const app = new Hono().route("/hooks", webhooks);
  expect((await app.request(HOOK, init, {}, { waitUntil: (promise) => work.push(promise) })).status).toBe(200);
  await Promise.all(work);
  expect(onCompleted).toHaveBeenCalledOnce();
});
