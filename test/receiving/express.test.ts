import { buffer, text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { webhookHandler } from "querying-webhooks/express";
import { completedDelivery } from "querying-webhooks/testing";
import request from "supertest";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { newInbox, newPlace, recordingLogger, SECRET } from "../support/stores.ts";
import { EXPRESS_VERSIONS, HOOK, serveNode, startApp } from "./apps.ts";

const large = () => completedDelivery({ response: { text: "é".repeat(250_000) } });
const echo = async (req, res) => res.status(202).send(`${req.method} ${req.get("content-type")} ${await text(req)}`);

describe.each(Object.entries(EXPRESS_VERSIONS))("%s", (_, express) => {
  /** `build` adds the handler to a new app. */
  const start = (build, options) => startApp((inbox) => serveNode(build(express(), webhookHandler(inbox))), options);
  const on = ({ port }) => request(`http://127.0.0.1:${port}`);

  test("a bare mount leaves every other request to the application, unread", async () => {
    const app = await start((app, webhooks) => app.use(webhooks).use(echo));

    await on(app).get("/").expect(202, "GET undefined ");
    for (const path of ["/", "/orders", "/hooks/wrong", "/hooks/qwh_wrong0123456789abcdef"])
      await on(app).post(path).send({ a: 1 }).expect(202, 'POST application/json {"a":1}');
    await on(app).put(HOOK).send({ a: 1 }).expect(202, 'PUT application/json {"a":1}');
    expect(await app.stored()).toEqual([]);
    await on(app).post(`/${SECRET}`).send(completedDelivery()).expect(200);
  });

  test("behind express.json(), 500 KB to an old secret is counted, and to a closed inbox gets 503", async () => {
    const app = await start((app, webhooks) =>
      app.use(express.json(), webhooks).use((error, _req, res, _next) => res.sendStatus(error.status)),
    );

    await on(app).post("/hooks/qwh_old0123456789abcdef").send(large()).expect(413);
    await expect.poll(async () => (await app.inbox.stats()).wrongSecret).toBe(1);
    await app.inbox.close();
    await on(app).post(HOOK).send(large()).expect(503);
  });

  test("verify's refusal says so when a parser has taken the raw bytes", async () => {
    const app = await start((app, webhooks) => app.use(express.json(), webhooks), {
      secret: false,
      verify: () => false,
    });

    await on(app)
      .post("/")
      .send(completedDelivery())
      .expect(401, /before express.json/);
  });

  test.each([
    ["json", "application/json", express.json()],
    ["raw", "application/json", express.raw({ type: "*/*" })],
    ["text", "text/plain", express.text()],
    ["urlencoded", "application/x-www-form-urlencoded", express.urlencoded({ extended: false })],
  ])("behind express.%s(), 500 KB arrives whole, and other routes keep their limit", async (_, type, parser) => {
    const app = await start((app, webhooks) =>
      app
        .use(parser, webhooks)
        .post("/orders", (req, res) => res.json({ isParsed: req.body !== undefined }))
        .use((error, _req, res, _next) => res.sendStatus(error.status)),
    );
    const payload = large();

    await on(app).post(HOOK).type(type).send(JSON.stringify(payload)).expect(200);
    expect(await app.takePayloads()).toEqual([payload]);
    await on(app).post("/orders").type(type).send(JSON.stringify(payload)).expect(413);
    await on(app).post("/orders").type(type).send("{}").expect(200, { isParsed: true });
    await on(app)
      .post(HOOK)
      .type(type)
      .send("{")
      .expect(400, /not valid JSON/);
  });

  test.each([
    ["in a Router", (app, webhooks) => app.use("/api/v2", express.Router().use("/hooks", webhooks))],
    ["in a sub-app", (app, webhooks) => app.use("/api/:version", express().use(express.json(), webhooks))],
    ["on app.post", (app, webhooks) => app.post("/api/v2/hooks/:secret", webhooks)],
  ])("mounted %s behind express.json(), it takes only its secret", async (_, build) => {
    const app = await start((app, webhooks) => build(app.use(express.json()), webhooks));

    for (const ending of ["", "/", "?source=x"])
      await on(app).post(`/api/v2${HOOK}${ending}`).send(large()).expect(200);
    await on(app)
      .post("/api/v2/hooks/wrong")
      .send({})
      .expect(404, /Cannot POST/);
    expect(await app.takeCalls()).toHaveLength(3);
  });

  test("behind express.json(), a stored secret works from the first request", async () => {
    const place = newPlace();
    const url = await newInbox(place, { secret: undefined }).url("https://example.com/hooks");
    const options = { database: place.database, secret: undefined, background: false };
    const app = await start((app, webhooks) => app.use(express.json(), webhooks), options);

    await on(app).post(new URL(url).pathname).send(large()).expect(200);
  });

  const always = { type: () => true, limit: "1mb" };
  const keepRawBody = (req, _res, bytes) => Object.assign(req, { rawBody: bytes });
  test.each([
    ["an object", express.json(always), false],
    ["bytes", express.raw(always), true],
    ["text", express.text(always), true],
    ["an object and req.rawBody", express.json({ ...always, verify: keepRawBody }), true],
  ])("takes a body that a parser has read as %s", async (_, parser, keepsBytes) => {
    const verify = vi.fn(() => true);
    const app = await start((app, webhooks) => app.use(parser, webhooks), { verify, maxBodyBytes: 600_000 });
    const payloads = [large(), large()];
    const [plain, zipped] = payloads.map((payload) => JSON.stringify(payload, null, keepsBytes ? 2 : 0));
    const headers = { "content-encoding": "gzip" };

    expect((await app.post(plain)).status).toBe(200);
    expect((await app.post(gzipSync(zipped), { headers })).status).toBe(200);
    expect(await app.takePayloads()).toEqual(payloads);
    expect(verify.mock.calls.map(([{ body }]) => String(body))).toEqual([plain, zipped]);
    const tooLarge = JSON.stringify(completedDelivery({ response: "x".repeat(600_000) }));
    expect((await app.post(gzipSync(tooLarge), { headers })).status).toBe(413);
  });

  test.each([
    ["set an encoding", (req, _res, next) => next(void req.setEncoding("utf8"))],
    ["paused the request", (req, _res, next) => next(void req.pause())],
    ["waited", (_req, _res, next) => setTimeout(next, 20)],
  ])("takes a body after middleware has %s", async (_, middleware) => {
    const app = await start((app, webhooks) => app.use(middleware, webhooks));
    const payload = large();

    await on(app).post(HOOK).send(payload).expect(200);
    expect(await app.takePayloads()).toEqual([payload]);
  });

  test("answers 503, and logs what to do, when middleware has read the body and kept nothing", async () => {
    const swallow = (req, _res, next) => buffer(req).then(() => next());
    const app = await start((app, webhooks) => app.use(swallow, webhooks));

    await on(app).post(HOOK).send(completedDelivery()).expect(503);
    expect(app.log).toEqual([{ level: "error", message: expect.stringMatching(/Mount webhookHandler before it/) }]);
  });

  test("runs after earlier middleware, so a guard still applies", async () => {
    const guard = (req, res, next) => (req.get("x-from") === "provider" ? next() : res.sendStatus(403));
    const app = await start((app, webhooks) => app.use(guard, webhooks));

    await on(app).post(HOOK).send(completedDelivery()).expect(403);
    await on(app).post(HOOK).set("x-from", "provider").send(completedDelivery()).expect(200);
    expect(await app.stored()).toHaveLength(1);
  });

  test.each([
    ["app.use()", "/", (app, webhooks) => app.use(webhooks)],
    ["app.use(path)", "/hooks", (app, webhooks) => app.use("/hooks", webhooks)],
    ["app.post(path)", "/hooks", (app, webhooks) => app.post("/hooks", webhooks)],
    ["a Router", "/api/hooks", (app, webhooks) => app.use("/api", express.Router().use("/hooks", webhooks))],
    ["express.json()", "/hooks", (app, webhooks) => app.use("/hooks", express.json({ limit: "1mb" }), webhooks)],
    ["an earlier route", "/", (app, webhooks) => app.post(/.*/, (_req, _res, next) => next()).use(webhooks)],
  ])("with secret: false and %s, it takes a POST to exactly %s", async (_, path, build) => {
    const theirs = (_req, res) => res.sendStatus(202);
    const app = await start((app, webhooks) => build(app, webhooks).use(theirs), { secret: false });
    const under = path.replace(/\/?$/, "/");

    for (const ours of [path, under, `${path}?source=x`])
      await on(app).post(ours).send(completedDelivery()).expect(200);
    for (const other of ["/orders", `${under}more`, `${under}${SECRET}`])
      await on(app).post(other).send({}).expect(202);
    await on(app).get(path).expect(202);
    expect(await app.stored()).toHaveLength(3);
  });

  test("makes its own inbox from options", async () => {
    const onCompleted = vi.fn();
    const webhooks = webhookHandler({ database: ":memory:", logger: recordingLogger(), onCompleted });
    onTestFinished(() => webhooks.inbox.close());
    const { pathname } = new URL(await webhooks.inbox.url("https://example.com/hooks"));

    await request(express().use(express.json(), webhooks)).post(pathname).send(large()).expect(200);
    await webhooks.inbox.idle();
    expect(onCompleted).toHaveBeenCalledOnce();
  });
});

test("on node:http with secret: false, it takes a POST to the root and answers 404 to the rest", async () => {
  const app = await startApp((inbox) => serveNode(webhookHandler(inbox)), { secret: false });

  expect((await app.post(completedDelivery(), { path: "/?source=x" })).status).toBe(200);
  expect((await app.post(completedDelivery(), { path: "/orders" })).status).toBe(404);
});
