import { join } from "node:path";
import { PermanentError } from "querying-webhooks";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { describe, expect, test } from "vitest";
import { describeOnStores, newInbox, newPlace as newSqlitePlace, post, SECRET } from "../support/stores.ts";

const BASE = "https://example.com/hooks";
const ISO_TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
const ODD_TEXTS = [
  "__proto__",
  "nul\0byte",
  "\u0001marked",
  '\u0001"json"',
  "lone \uD83D",
  "lone \uDE00",
  "lone \uFFFD",
  "'; DROP TABLE qwh_deliveries; -- ? $1",
  '{"a",NULL}\\',
  "NULL",
  "007",
  " padded ",
  Array.from({ length: 20_000 }, (_, at) => at.toString(36)).join(""),
];

const taskIds = async (inbox, options) => (await inbox.list(options)).items.map(({ taskId }) => taskId);

async function exported(inbox, filter) {
  const deliveries = [];
  for await (const delivery of inbox.export(filter)) deliveries.push(delivery);
  return deliveries;
}

describeOnStores("operating an inbox", (newPlace) => {
  /** An inbox with a delivery in each resting state. Its callback throws for `broken` ids. */
  async function stocked() {
    const broken = new Set(["dead", "dead-gemini", "waiting"]);
    const inbox = newInbox(newPlace(), {
      retry: { backoffMs: () => 3_600_000 },
      onCompleted({ task }) {
        if (broken.has(task.id)) throw new (task.id === "waiting" ? Error : PermanentError)("No such brand.");
      },
    });
    for (const payload of [
      completedDelivery({ task: { id: "done", idempotencyKey: "key" }, credits: { creditsCharged: 0.1 } }),
      completedDelivery({ task: { id: "duplicate", idempotencyKey: "key" }, credits: { creditsCharged: 0.2 } }),
      failedDelivery({ task: { id: "failed" } }),
      completedDelivery({ task: { id: "dead" }, credits: null }),
      completedDelivery({ task: { id: "dead-gemini", taskType: "GEMINI" } }),
      completedDelivery({ task: { id: "waiting" }, credits: null }),
      completedDelivery({ task: { id: "invalid", status: "QUEUED" } }),
    ])
      await post(inbox, payload);
    await inbox.idle();
    return { inbox, broken };
  }

  test("a new one is empty, and inboxes that race to open it agree on one secret", async () => {
    const place = newPlace();
    const [inbox, other] = [1, 2].map(() => newInbox(place, { secret: undefined }));
    const urls = await Promise.all([inbox.url(BASE), other.url(BASE)]);

    expect(urls).toEqual([expect.stringMatching(/\/hooks\/qwh_[\w-]{32}$/), urls[0]]);
    expect(await inbox.ready()).toBeUndefined();
    expect(await inbox.list()).toEqual({ items: [], nextCursor: null });
    expect(await inbox.get("unknown")).toBeUndefined();
    expect(await inbox.get({ id: 1 })).toBeUndefined();
    expect(await inbox.replay()).toBe(0);
    expect(await inbox.stats()).toMatchObject({
      counts: { pending: 0, running: 0, done: 0, dead: 0, duplicate: 0, invalid: 0, discarded: 0 },
      creditsCharged: 0,
      lastWebhookAt: null,
      oldestPendingAt: null,
      recoveredByPoll: 0,
    });
  });

  test("stats, activity, list, get and export describe what has happened", async () => {
    const { inbox } = await stocked();

    const waiting = await inbox.get("waiting");
    expect(waiting).toMatchObject({ state: "pending", attempts: 1, nextAttemptAt: ISO_TIME, finishedAt: null });
    expect(waiting).toMatchObject({ errors: [{ message: "No such brand." }], payload: { task: { id: "waiting" } } });
    expect(await inbox.get({ id: waiting.id })).toEqual(waiting);

    expect(await inbox.stats()).toMatchObject({
      counts: { pending: 1, running: 0, done: 2, dead: 2, duplicate: 1, invalid: 1, discarded: 0 },
      creditsCharged: 2.3,
      creditsByTaskType: { PERPLEXITY: 0.3, GEMINI: 2 },
      lastWebhookAt: ISO_TIME,
      oldestPendingAt: waiting.receivedAt,
    });
    const periods = await inbox.activity({ periodMs: 60_000, periods: 10 });
    const sum = (name) => periods.reduce((total, period) => total + period[name], 0);
    expect(["received", "done", "retried", "dead"].map(sum)).toEqual([7, 2, 1, 2]);
    expect(Date.parse(periods[9].at) - Date.parse(periods[0].at)).toBe(9 * 60_000);
    expect(await inbox.activity()).toHaveLength(24);

    for (const [filter, ids] of [
      [{}, ["invalid", "waiting", "dead-gemini", "dead", "failed", "duplicate", "done"]],
      [{ state: "done" }, ["failed", "done"]],
      [{ status: "FAILED" }, ["failed"]],
      [{ state: "dead", taskType: "GEMINI" }, ["dead-gemini"]],
      [{ state: "dead", since: "2020-01-01" }, ["dead-gemini", "dead"]],
      [{ since: new Date(Date.now() + 60_000) }, []],
      [{ taskType: "UNKNOWN" }, []],
      [{ batchId: "unknown" }, []],
    ]) {
      expect(await taskIds(inbox, filter)).toEqual(ids);
      expect(await exported(inbox, filter)).toEqual(await Promise.all(ids.map(inbox.get)));
    }
  });

  test("pages neither skip nor repeat while deliveries arrive", async () => {
    const inbox = newInbox(newPlace());
    await Promise.all(
      Array.from({ length: 60 }, (_, at) => post(inbox, at % 3 ? completedDelivery() : failedDelivery())),
    );
    const all = await taskIds(inbox, { limit: 1000 });
    expect((await exported(inbox)).map(({ payload }) => payload.task.id)).toEqual(all);

    const first = await inbox.list({ state: "pending" });
    await post(inbox, completedDelivery());
    const second = await inbox.list({ state: "pending", limit: 10, cursor: first.nextCursor });
    expect([first, second].map(({ items }) => items.map(({ taskId }) => taskId))).toEqual([
      all.slice(0, 50),
      all.slice(50),
    ]);
    expect(second.nextCursor).toBeNull();
  });

  test("replay gives fresh attempts, and a filter means dead unless it names a state", async () => {
    const { inbox, broken } = await stocked();
    broken.clear();
    const replay = (selector) => inbox.replay(selector).finally(inbox.idle);

    for (const id of ["waiting", "invalid", "unknown"]) expect(await replay(id), id).toBe(0);
    expect(await replay({ taskType: "GEMINI" })).toBe(1);
    expect(await inbox.get("dead-gemini")).toMatchObject({ state: "done", attempts: 1 });
    expect(await replay({})).toBe(1);
    expect(await replay({ state: "done" })).toBe(4);
    const { id } = await inbox.get("duplicate");
    expect(await replay({ ids: [id, id, 9999] })).toBe(1);
    expect((await inbox.stats()).counts).toMatchObject({ done: 5, dead: 0, duplicate: 0, pending: 1, invalid: 1 });
  });

  test("discard gives up on what is unfinished, and its task stays known", async () => {
    const { inbox } = await stocked();

    expect(await inbox.discard("done")).toBe(0);
    expect(await inbox.discard("waiting")).toBe(1);
    expect(await inbox.discard({ taskType: "GEMINI" })).toBe(1);
    expect(await inbox.discard({ state: "invalid" })).toBe(1);
    expect(await inbox.replay("waiting")).toBe(0);
    await post(inbox, completedDelivery({ task: { id: "waiting" } }));

    expect(await taskIds(inbox, { state: "discarded" })).toEqual(["invalid", "waiting", "dead-gemini"]);
    expect(await inbox.stats()).toMatchObject({ counts: { discarded: 3, pending: 0, dead: 1 }, oldestPendingAt: null });
  });

  test("a filter covers more than one step's worth", async () => {
    const inbox = newInbox(newPlace());
    await Promise.all(Array.from({ length: 1050 }, (_, id) => post(inbox, { task: { id, status: "COMPLETED" } })));

    expect(await inbox.discard({ state: "pending" })).toBe(1050);
    expect(new Set(await taskIds(inbox, { state: "discarded", limit: 2000 })).size).toBe(1050);
  });

  test("odd ids, keys, types and errors come back as they were sent", async () => {
    const inbox = newInbox(newPlace(), {
      onCompleted({ task }) {
        throw new PermanentError(task.taskType.slice(0, 100));
      },
    });

    for (const text of ODD_TEXTS) {
      const payload = completedDelivery({ task: { id: text, idempotencyKey: text, taskType: text } });
      const label = text.slice(0, 100);
      for (const body of [payload, payload, { task: { ...payload.task, id: `${text}2` } }]) await post(inbox, body);
      await inbox.idle();

      expect(await inbox.get(text), label).toMatchObject({
        ...{ taskId: text, idempotencyKey: text, taskType: label, lastError: label },
        ...{ payload, state: "dead", redeliveries: 1 },
      });
      expect(await taskIds(inbox, { taskType: label }), label).toEqual([`${text}2`, text]);
      expect((await inbox.get(`${text}2`)).state, label).toBe("duplicate");
      expect(Object.entries((await inbox.stats()).creditsByTaskType), label).toContainEqual([label, 2]);
      expect(await inbox.replay(text), label).toBe(1);
    }
  });

  test("a closed one rejects with the reason", async () => {
    const inbox = newInbox(newPlace());
    await inbox.ready();
    await Promise.all([inbox.close(), inbox.close()]);

    for (const call of [inbox.ready, inbox.stats, inbox.list, inbox.replay])
      await expect(call()).rejects.toThrow(/closed/);
  });
});

describeOnStores(
  "backup",
  (newPlace) => {
    test("copies a live SQLite inbox to a new file only, and names pg_dump on Postgres", async () => {
      const place = newPlace();
      const inbox = newInbox(place);
      const payload = completedDelivery();
      await post(inbox, payload);
      const file = join(newSqlitePlace().folder, "it's a copy.db");
      if (place.kind === "postgres") return expect(inbox.backup(file)).rejects.toThrow(/pg_dump/);

      await inbox.backup(file);
      await post(inbox, completedDelivery());
      for (const taken of [file, place.path]) await expect(inbox.backup(taken)).rejects.toThrow(/exists/);
      expect(await exported(newInbox({ database: file }))).toMatchObject([{ state: "pending", payload }]);
    });
  },
  ["SQLite", "Postgres"],
);

describe("arguments", () => {
  const unopened = () => newInbox({ database: ":memory:" }, { background: false });

  test.each([
    ["https://example.com", `https://example.com/${SECRET}`],
    [`${BASE}/`, `${BASE}/${SECRET}`],
    [`${BASE}?source=x`, `${BASE}/${SECRET}?source=x`],
    [new URL("http://localhost:3000/a/b"), `http://localhost:3000/a/b/${SECRET}`],
  ])("url(%s) puts the secret at the end of the path", async (base, url) => {
    expect(await unopened().url(base)).toBe(url);
  });

  test.each([
    ["url", "localhost:3000/hooks", /url's base must be an http or https URL/],
    ["url", undefined, /url's base must be/],
    ["list", { state: "failed" }, /state must be one of: .*dead/],
    ["list", { tasktype: "GEMINI" }, /tasktype is not known.*taskType/],
    ["list", { limit: 0 }, /limit must be a whole number/],
    ["list", { cursor: "1 OR 1" }, /cursor must be the nextCursor/],
    ["list", { since: "01/02/2026" }, /since must be a Date or an ISO 8601 time/],
    ["get", undefined, /taskId must be a non-empty string/],
    ["replay", { taskId: "a" }, /taskId is not known/],
    ["replay", { state: "running" }, /state must be one of: dead, done, duplicate/],
    ["replay", null, /must be an object/],
    ["discard", undefined, /must be an object/],
    ["discard", { ids: ["a"] }, /ids\[0\] must be a whole number/],
    ["activity", { periodMs: 1000 }, /periodMs must be a whole number of minutes/],
    ["backup", "", /file must be a non-empty string/],
    ["close", { timeout: 1 }, /timeout is not known.*timeoutMs/],
  ])("%s(%j) rejects, naming what it accepts", async (method, argument, message) => {
    await expect(unopened()[method](argument)).rejects.toThrow(message);
  });
});
