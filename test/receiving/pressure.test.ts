import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import Sqlite from "better-sqlite3";
import { webhookHandler } from "querying-webhooks/express";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../packages/core/src/support/deferred.ts";
import { newInbox, newPlace, post } from "../support/stores.ts";
import { describeOnAdapters, HOOK, refusal, serveNode, startApp, TRY_AGAIN } from "./apps.ts";

/** Four of these fit into the 64 MiB that may await a commit, and five do not. */
const LARGE = Buffer.alloc(13 * 1024 * 1024, "x");

/** A body that sends `start`, and then waits to be told what to do. */
function unfinishedBody(start) {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  return { body: readable, writer, taken: writer.write(start) };
}

const headOf = (length) => `POST ${HOOK} HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${length}\r\n\r\n`;

/** Sends these bytes, and leaves before the end of the request. */
async function hangUpAfter(app, bytes) {
  if (app.port) {
    const socket = connect(app.port, "127.0.0.1").resume();
    socket.write(headOf(bytes.length + 1));
    await once(socket.end(bytes), "close");
  } else {
    const { body, writer, taken } = unfinishedBody(bytes);
    await Promise.all([app.post(body), taken.then(() => writer.abort(new Error("Hung up.")))]);
  }
}

function holdWriteLock(place) {
  const connection = new Sqlite(place.path);
  onTestFinished(() => connection.close());
  connection.exec("BEGIN IMMEDIATE");
  return () => connection.exec("ROLLBACK");
}

describeOnAdapters("under pressure", (mount) => {
  test("a delivery that could not be stored gets 503, and does not count as seen", async () => {
    const place = newPlace();
    const app = await startApp(mount, { database: place.database });
    await app.inbox.ready();
    await place.query("CREATE TRIGGER fault BEFORE INSERT ON qwh_payloads BEGIN SELECT RAISE(ABORT, 'no room'); END");
    const payload = completedDelivery();

    const refused = await app.post(payload);
    expect(refused).toMatchObject(TRY_AGAIN);
    expect(refused.text).not.toContain("no room");
    expect(app.log).toEqual([{ level: "error", message: expect.stringMatching(/no room/) }]);

    await place.query("DROP TRIGGER fault");
    expect((await app.post(payload)).status).toBe(200);
    expect(await app.takePayloads()).toEqual([payload]);
    expect(await app.stored()).toMatchObject([{ redeliveries: 0 }]);
  });

  test("bytes past the bound get 503 while the store is locked, and neither a first copy nor a second gets 200", async () => {
    const place = newPlace();
    const verify = vi.fn(() => true);
    const app = await startApp(mount, { database: place.database, verify });
    await app.inbox.ready();
    const release = holdWriteLock(place);
    const payload = completedDelivery();
    const statuses = [];
    const waiting = [payload, payload, LARGE, LARGE, LARGE, LARGE].map(async (body) =>
      statuses.push((await app.post(body)).status),
    );
    await expect.poll(() => verify.mock.calls.length).toBe(6);

    expect(await app.post(LARGE)).toMatchObject({ ...TRY_AGAIN, ...refusal(503, /Too many bytes/) });
    expect(statuses).toEqual([]);

    release();
    await Promise.all(waiting);
    expect(statuses.sort()).toEqual([200, 200, 400, 400, 400, 400]);
    expect((await app.post(LARGE)).status).toBe(400);
  });

  test("senders that hang up in mid-body leave no record, and give their bytes back", async () => {
    const app = await startApp(mount);
    const wholeDelivery = Buffer.from(JSON.stringify(completedDelivery()));
    for (const bytes of [wholeDelivery, LARGE, LARGE, LARGE, LARGE]) await hangUpAfter(app, bytes);
    await expect.poll(() => app.log).toEqual([{ level: "warn", message: expect.stringMatching(/ended early/) }]);

    const probe = () => app.post(LARGE, { headers: { "x-querying-webhooks-probe": "1" } });
    await expect.poll(async () => (await probe()).status).toBe(200);
    expect(await app.stored()).toEqual([]);
  });

  test("neither a stalled sender nor busy callbacks hold up an acknowledgement", async () => {
    const finish = deferred();
    const app = await startApp(mount, { concurrency: 2, onCompleted: () => finish.promise });
    const bytes = Buffer.from(JSON.stringify(completedDelivery()));
    const stalled = unfinishedBody(bytes.subarray(0, 100));
    const late = app.post(stalled.body);
    await stalled.taken;

    for (let sent = 0; sent < 10; sent++) expect((await app.post(completedDelivery())).status).toBe(200);
    expect((await app.inbox.stats()).counts).toMatchObject({ running: 2, pending: 8 });

    await stalled.writer.write(bytes.subarray(100));
    await stalled.writer.close();
    expect((await late).status).toBe(200);
    finish.resolve();
    await app.inbox.idle();
    expect((await app.inbox.stats()).counts.done).toBe(11);
  });

  test("a closing inbox answers 503, even to a request that began before", async () => {
    const [finish, verified] = [deferred(), deferred()];
    const verify = vi.fn(() => verified.promise).mockReturnValueOnce(true);
    const app = await startApp(mount, { verify, onCompleted: () => finish.promise });
    await app.post(completedDelivery());
    const begun = app.post(completedDelivery());
    await expect.poll(() => verify.mock.calls.length).toBe(2);

    const closing = app.inbox.close();
    verified.resolve(true);
    expect(await begun).toMatchObject({ ...TRY_AGAIN, ...refusal(503, /closing/) });
    expect(await app.post(completedDelivery())).toMatchObject(TRY_AGAIN);

    finish.resolve();
    await closing;
    expect(await app.post(completedDelivery())).toMatchObject(TRY_AGAIN);
    expect((await app.post("{}", { path: "/hooks/orders" })).status).toBe(404);
  });
});

function useFakeTimeouts() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
}

test("a sender that stalls for 30 s gets 408, and loses its connection", async () => {
  const reading = deferred();
  const mount = (inbox) => {
    const handler = webhookHandler(inbox);
    return serveNode((request, response) => handler(request.on("resume", reading.resolve), response));
  };
  const app = await startApp(mount, { background: false });
  const socket = connect(app.port, "127.0.0.1");
  await once(socket, "connect");
  useFakeTimeouts();
  socket.write(`${headOf(1000)}{"task":`);
  await reading.promise;
  vi.advanceTimersByTime(30_000);

  expect(await text(socket)).toMatch(/^HTTP\/1.1 408.*more than 30 s/s);
  expect(await app.stored()).toEqual([]);
});

test("a verify that never answers gives 503 well inside the provider's 30 s", async () => {
  const asked = deferred();
  const inbox = newInbox({ database: ":memory:" }, { background: false, verify: () => new Promise(asked.resolve) });
  useFakeTimeouts();
  const answer = post(inbox, completedDelivery());
  await asked.promise;
  vi.advanceTimersByTime(10_000);

  expect((await answer).status).toBe(503);
});
