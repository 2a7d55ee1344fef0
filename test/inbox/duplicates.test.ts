import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, post, recordingLogger } from "../support/stores.ts";

const HOUR_MS = 3_600_000;
const NOON = Date.UTC(2026, 6, 9, 12);

const under = (idempotencyKey, id, afterMs = 0, build = completedDelivery) =>
  build({ task: { id, idempotencyKey, createdAt: new Date(NOON + afterMs).toISOString() } });

describeOnStores("duplicates", (newPlace) => {
  function start(options = {}, place = newPlace()) {
    const ran = [];
    const logger = recordingLogger();
    const record = ({ task }) => ran.push(task.status === "FAILED" ? `failed ${task.id}` : task.id);
    const inbox = newInbox(place, { onCompleted: record, onFailed: record, concurrency: 1, logger, ...options });
    /** Posts each in turn, and gives the callbacks that have run since the last time. */
    const send = async (...payloads) => {
      for (const payload of payloads) {
        expect((await post(inbox, payload)).status).toBe(200);
        await inbox.idle();
      }
      return ran.splice(0);
    };
    return { inbox, send, log: logger.lines };
  }

  test("a redelivery is counted and nothing more, even after a restart, with the payload gone", async () => {
    const place = newPlace();
    const first = start({ retentionMs: 0 }, place);
    expect(await first.send(under("key", "a"), under("key", "a"), under("another key", "a"))).toEqual(["a"]);
    await expect.poll(async () => (await first.inbox.get("a")).payload).toBeUndefined();
    await first.inbox.close();

    const { inbox, send, log } = start({}, place);
    expect(await send(under("key", "a"))).toEqual([]);
    expect(await inbox.stats()).toMatchObject({ counts: { done: 1 }, redeliveries: 3, creditsCharged: 2 });
    expect(log).toEqual([]);
    expect(await send(under("key", "b"), under("another key", "c"))).toEqual(["c"]);
  });

  test("one id with both statuses runs both callbacks in either order, and goes by the completed one", async () => {
    const { inbox, send } = start();
    const failure = (id) => under(id, id, 0, failedDelivery);

    expect(await send(under("a", "a"), failure("a"), failure("b"), under("b", "b"))).toEqual([
      "a",
      "failed a",
      "failed b",
      "b",
    ]);
    for (const id of ["a", "b"]) {
      expect((await inbox.get(id)).status).toBe("COMPLETED");
      expect(await inbox.replay(id)).toBe(1);
      await inbox.idle();
    }
    expect(await send()).toEqual(["a", "b"]);
  });

  test("another task under a held key is warned about, visible and replayable", async () => {
    const { inbox, send, log } = start();
    const second = under("key", "b");

    expect(await send(under("key", "a"), second, second)).toEqual(["a"]);
    expect(await inbox.get("b")).toMatchObject({ state: "duplicate", payload: second, redeliveries: 1 });
    expect(log).toMatchObject([{ level: "warn", taskId: "b", idempotencyKey: "key" }]);
    expect((await inbox.stats()).creditsCharged).toBe(4);

    expect(await inbox.replay("b")).toBe(1);
    await inbox.idle();
    expect(await send()).toEqual(["b"]);
  });

  test("a key is held for 12 hours either way, and neither a duplicate nor a failure holds one", async () => {
    const { send } = start();
    const edge = 12 * HOUR_MS;

    expect(await send(under("key", "failure", 0, failedDelivery), under("key", "noon"))).toEqual([
      "failed failure",
      "noon",
    ]);
    expect(await send(under("key", "late", edge), under("key", "early", -edge))).toEqual([]);
    expect(await send(under("key", "later", edge + 1), under("key", "earlier", -edge - 1))).toEqual([
      "later",
      "earlier",
    ]);
    expect(await send(under("key", "another failure", 0, failedDelivery))).toEqual([]);
  });

  test("with a window of Infinity, a key is held for good", async () => {
    const { send } = start({ keyWindowMs: Number.POSITIVE_INFINITY });
    expect(await send(under("key", "a"), under("key", "b", 100_000 * HOUR_MS))).toEqual(["a"]);
  });

  test("with no usable createdAt, the window goes by arrival", async () => {
    const { send } = start();
    const at = (id, createdAt) => completedDelivery({ task: { id, idempotencyKey: "key", createdAt } });
    const yesterday = new Date(Date.now() - 24 * HOUR_MS).toISOString();

    expect(await send(at("a", undefined), at("b", null), at("c", "soon"), at("d", yesterday))).toEqual(["a", "d"]);
  });

  test("tasks with no key, or with keys that are only alike, all run", async () => {
    const { send } = start();
    const long = "k".repeat(10_000);
    const keys = [
      undefined,
      undefined,
      null,
      null,
      "",
      "",
      "null",
      "key",
      "Key",
      "key ",
      "key\0",
      "\uD83D",
      "\uD83E",
      `${long}a`,
      `${long}b`,
    ];

    expect(await send(...keys.map((key, at) => under(key, `task-${at}`)))).toHaveLength(keys.length);
    expect(await send(under("task-0", "a key that equals an id"))).toHaveLength(1);
  });

  test("of many tasks that come at once under one key, to two inboxes, one runs", async () => {
    const place = newPlace();
    const apps = [start({}, place), start({}, place)];
    await Promise.all(Array.from({ length: 20 }, (_, at) => post(apps[at % 2].inbox, under("key", `task-${at}`))));

    await expect.poll(async () => (await apps[0].inbox.stats()).counts).toMatchObject({ done: 1, duplicate: 19 });
    expect([...(await apps[0].send()), ...(await apps[1].send())]).toHaveLength(1);
  });
});
