import { once } from "node:events";
import { createServer } from "node:http";
import express from "express";
import { PermanentError } from "querying-webhooks";
import { webhookHandler } from "querying-webhooks/express";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test, vi } from "vitest";
import { describeOnStores, newInbox, newPlace, post, SECRET } from "../support/stores.ts";
import { answering, at, CONTROL, failure, json, output, run, serve } from "./command.ts";

const env = { QUERYING_WEBHOOKS_SECRET: SECRET };

async function mount(inbox) {
  return `${await serve(express().use(express.json()).use("/hooks", webhookHandler(inbox)))}/hooks`;
}

describeOnStores(
  "doctor",
  (newPlace) => {
    test("passes with notes, runs no callback and leaves nothing", async () => {
      const place = newPlace();
      const onCompleted = vi.fn(() => Promise.reject(new PermanentError("No such customer")));
      const inbox = newInbox(place, { onCompleted, verify: ({ body }) => body.length < 1000 });
      await post(inbox, completedDelivery());
      await inbox.fetch(new Request("http://localhost/qwh_an-old-secret", { method: "POST" }));
      await inbox.idle();
      await expect.poll(() => inbox.stats()).toMatchObject({ wrongSecret: 1 });
      const before = await inbox.stats();

      expect(await output(["doctor", await mount(inbox), ...at(place)], { env })).toMatch(
        /1 delivery is dead.*1 request came with an old or wrong secret.*reach this inbox/s,
      );
      expect(await inbox.stats()).toEqual(before);
      expect(onCompleted).toHaveBeenCalledOnce();
    });
  },
  ["SQLite", "Postgres"],
);

async function stoppedServer() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

const hangUpOnLargeBodies = (request, response) =>
  Number(request.headers["content-length"]) > 1000 ? request.destroy() : response.end();

test.each([
  ["another secret", () => mount(newInbox(newPlace(), { secret: `${SECRET}x` })), /404.*QUERYING_WEBHOOKS_SECRET/s],
  ["another inbox", () => mount(newInbox(newPlace())), /another inbox.*--database/s],
  ["a small maxBodyBytes", () => mount(newInbox(newPlace(), { maxBodyBytes: 1000 })), /too large.*maxBodyBytes/s],
  [
    "a parser's limit",
    () =>
      serve(
        express()
          .set("env", "test")
          .use(express.json({ type: () => true }), (_, reply) => reply.end()),
      ),
    /413.*client_max_body_size/s,
  ],
  ["a proxy that hangs up", () => serve(hangUpOnLargeBodies), /too large.*client_max_body_size/s],
  ["a login", () => answering(401), /401.*Exempt the mount/s],
  ["a redirect", () => answering(308, { location: `/moved/${SECRET}` }), /redirect to \/moved\/\[redacted\]/],
  ["a proxy with no app", () => answering(502), /502.*app's log/s],
  ["a catch-all route", () => answering(200), /acknowledged and lost/],
  ["a server that has stopped", stoppedServer, /refused\. Start the app/],
])("doctor says how to mend %s", async (_, startServer, advice) => {
  const place = newPlace();
  await newInbox(place).ready();
  const { code, stdout, stderr } = await run(["doctor", await startServer(), "--json", ...at(place)], { env });

  expect(code).toBe(1);
  expect(stderr).toMatch(advice);
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, findings: [{ level: "ok" }, { level: "problem" }] });
  expect(stdout + stderr).not.toContain(SECRET);
});

test("send posts a sample or a file, with no database", async () => {
  const inbox = newInbox(newPlace());
  const url = await inbox.url(await mount(inbox));
  const payload = completedDelivery();

  expect(await output(["send", url])).toBe("200 OK\n");
  const { taskId } = await json(["send", url, "--failed"]);
  await output(["send", url, "--file", "-"], { input: JSON.stringify(payload) });

  expect((await inbox.stats()).counts.pending).toBe(3);
  expect((await inbox.get(taskId)).status).toBe("FAILED");
  expect((await inbox.get(payload.task.id)).payload).toEqual(payload);
  expect(await failure(["send", url, "--file", "absent.json"])).toContain("absent.json");
});

test("send prints a refusal as text, and fails", async () => {
  const { code, stdout, stderr } = await run([
    "send",
    await serve((_, reply) => reply.writeHead(500).end("\u001b[2J")),
  ]);
  expect(code).toBe(1);
  expect(stdout).toContain("\\u001b[2J");
  expect(stdout).not.toMatch(CONTROL);
  expect(stderr).toContain("500");
});
