import { statSync } from "node:fs";
import { PermanentError } from "querying-webhooks";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test, vi } from "vitest";
import { newInbox, newPlace, post } from "../support/stores.ts";
import { describeOnDialects, postTasks } from "./support.ts";

const untilPruned = (inbox, taskId) => expect.poll(async () => (await inbox.get(taskId)).payload).toBeUndefined();

describeOnDialects("retention", (newPlace) => {
  test("still recognises a redelivery, and holds the key, after the payload has gone", async () => {
    const onCompleted = vi.fn();
    const inbox = newInbox(newPlace(), { onCompleted, retentionMs: 0 });
    const payload = completedDelivery({ task: { id: "one", idempotencyKey: "key" } });
    await post(inbox, payload);
    await untilPruned(inbox, "one");

    expect((await post(inbox, payload)).status).toBe(200);
    await post(inbox, completedDelivery({ task: { id: "two", idempotencyKey: "key" } }));
    await inbox.idle();

    expect(await inbox.get("one")).toMatchObject({ state: "done", redeliveries: 1, payload: undefined });
    expect(await inbox.get("two")).toMatchObject({ state: "duplicate" });
    expect(onCompleted).toHaveBeenCalledOnce();
  });

  test("keeps the payload of whatever is not done", async () => {
    const inbox = newInbox(newPlace(), {
      onCompleted: ({ task }) => task.id === "pending" && Promise.reject(new Error("Later.")),
      onFailed: () => Promise.reject(new PermanentError("Never.")),
      retry: { backoffMs: () => 3_600_000 },
      retentionMs: 0,
    });
    await postTasks(inbox, "pending");
    await post(inbox, failedDelivery({ task: { id: "dead" } }));
    for (const id of ["first", "duplicate"])
      await post(inbox, completedDelivery({ task: { id, idempotencyKey: "key" } }));
    await postTasks(inbox, "last");

    await untilPruned(inbox, "last");

    for (const state of ["pending", "dead", "duplicate"]) {
      expect(await inbox.get(state)).toMatchObject({ state, payload: { task: { id: state } } });
    }
  });
});

test("SQLite's file and WAL stop growing under steady load", async () => {
  const place = newPlace();
  const inbox = newInbox(place, { onCompleted() {}, retentionMs: 0, background: false });
  const response = { text: "x".repeat(100_000) };
  const [rounds, roundBytes] = [12, 100 * response.text.length];

  for (let round = 0; round < rounds; round++) {
    await Promise.all(Array.from({ length: 100 }, () => post(inbox, completedDelivery({ response }))));
    await inbox.idle();
    await inbox.tick();
  }

  expect((await inbox.stats()).counts.done).toBe(rounds * 100);
  expect(statSync(place.path).size).toBeLessThan(3 * roundBytes);
  // How far the WAL gets depends on which thread's checkpoint comes first. The writer's comes at about 33 MB.
  expect(statSync(`${place.path}-wal`).size).toBeLessThan(8 * roundBytes);
});
