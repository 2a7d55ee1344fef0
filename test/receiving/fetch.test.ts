import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { newInbox, post, recordingLogger, SECRET } from "../support/stores.ts";

const IN_MEMORY = { database: ":memory:" };
const postTo = (path) =>
  new Request(`https://example.com${path}`, { method: "POST", body: JSON.stringify(completedDelivery()) });

test("inbox.fetch answers 404 to a request that is not ours, and leaves its body unread", async () => {
  const request = postTo("/orders");
  expect((await newInbox(IN_MEMORY).fetch(request)).status).toBe(404);
  expect(request.bodyUsed).toBe(false);
});

test("with secret: false, inbox.fetch takes any POST", async () => {
  const inbox = newInbox(IN_MEMORY, { secret: false });
  for (const path of ["/", "/api/any/path"]) expect((await inbox.fetch(postTo(path))).status).toBe(200);
  expect((await inbox.fetch(new Request("https://example.com/"))).status).toBe(404);
});

test("inbox.fetch answers 503, and logs what to do, when the body has been read", async () => {
  const logger = recordingLogger();
  const request = postTo(`/${SECRET}`);
  await request.json();

  expect((await newInbox(IN_MEMORY, { logger }).fetch(request)).status).toBe(503);
  expect(logger.lines).toEqual([{ level: "error", message: expect.stringMatching(/request\.clone\(\)/) }]);
});

test("a stored delivery is acknowledged even if waitUntil and the logger throw", async () => {
  const fail = () => {
    throw new Error("Not here.");
  };
  const inbox = newInbox(IN_MEMORY, { background: false, logger: { warn: fail, error: fail } });
  expect((await post(inbox, completedDelivery(), { waitUntil: fail })).status).toBe(200);
});
