import { PermanentError } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, post } from "../support/stores.ts";
import { countsOf, finish, newApp } from "./kit.ts";

const track = (inbox, ids, options = {}) =>
  inbox.track(
    ids.map((taskId) => ({ taskId, context: taskId })),
    { batchId: "run", ...options },
  );
const answer = (inbox, id, fields = {}) => post(inbox, completedDelivery({ task: { id }, ...fields }));

describeOnStores("a batch", (newPlace) => {
  test("stays open while a member's callback waits for a retry", async () => {
    let isBroken = true;
    const { inbox, settled } = newApp(newPlace(), {
      retry: { maxAttempts: 1000, backoffMs: () => 50 },
      onCompleted({ task }) {
        if (task.id === "b" && isBroken) throw new Error("Not yet.");
      },
    });
    await track(inbox, ["a", "b"]);
    for (const id of ["a", "b"]) await answer(inbox, id);
    await expect.poll(async () => (await inbox.get("b")).attempts).toBeGreaterThan(1);
    await expect.poll(() => countsOf(inbox, "run")).toEqual({ completed: 1, open: 1 });
    expect(settled).toEqual([]);

    isBroken = false;
    expect(await finish(inbox, "run")).toEqual({ completed: 2 });
    expect(settled).toHaveLength(1);
  });

  test("settles once when processes race, with credits that carry no noise", async () => {
    const place = newPlace();
    const apps = [newApp(place), newApp(place)];
    const ids = Array.from({ length: 30 }, (_, index) => `task-${index}`);
    await track(apps[0].inbox, ids);
    const credits = { creditsCharged: 0.1 };
    await Promise.all(ids.flatMap((id) => apps.map(({ inbox }) => answer(inbox, id, { credits }))));

    expect(await finish(apps[1].inbox, "run")).toEqual({ completed: 30 });
    await Promise.all(apps.map(({ inbox }) => inbox.close()));
    expect(apps.flatMap(({ settled }) => settled)).toMatchObject([{ total: 30, creditsCharged: 3 }]);
  });

  test("counts a dead member, and its replay changes only the counts", async () => {
    let isBroken = true;
    const { inbox, settled } = newApp(newPlace(), {
      onCompleted() {
        if (isBroken) throw new PermanentError("Broken.");
      },
    });
    await track(inbox, ["a"]);
    await answer(inbox, "a");
    expect(await finish(inbox, "run")).toEqual({ dead: 1 });

    isBroken = false;
    await inbox.replay({ batchId: "run" });
    expect(await finish(inbox, "run")).toEqual({ completed: 1 });
    expect(settled).toMatchObject([{ dead: 1 }]);
  });

  test("counts an open member that is discarded as cancelled", async () => {
    const inbox = newInbox(newPlace());
    await track(inbox, ["a"]);
    await answer(inbox, "a");
    await inbox.discard("a");

    expect(await inbox.waitForBatch("run")).toMatchObject({ settled: true, cancelled: 1, total: 1 });
  });

  test("retries onBatchSettled until it is dead, and a replay commits its writes once", async () => {
    const place = newPlace();
    const table = place.table("digests");
    await place.query(`CREATE TABLE ${table} (batch TEXT)`);
    let calls = 0;
    const { inbox } = newApp(place, {
      retry: { maxAttempts: 2, backoffMs: () => 0 },
      onBatchSettled(_, run) {
        run.write(`INSERT INTO ${table} VALUES ('run')`);
        if (++calls <= 2) throw new Error("The mail server is down.");
      },
    });
    await track(inbox, []);
    await expect.poll(async () => (await inbox.list({ state: "dead" })).items).toMatchObject([{ batchId: "run" }]);
    expect(await inbox.get("batch:run")).toMatchObject({ attempts: 2 });

    expect(await inbox.replay("batch:run")).toBe(1);
    await inbox.idle();
    expect(await place.query(`SELECT * FROM ${table}`)).toEqual([{ batch: "run" }]);
  });

  test("leaves onBatchSettled to a worker when a process with no callbacks made the batch", async () => {
    const place = newPlace();
    const receiver = newInbox(place);
    await track(receiver, ["a"], { context: { customer: "acme" } });
    await answer(receiver, "a");
    const worker = newApp(place);

    await receiver.waitForBatch("run");
    await expect.poll(() => worker.settled).toMatchObject([{ batchId: "run", context: { customer: "acme" } }]);
  });

  test("gives a member with only a key an id of ours at the deadline, and its late webhook its context", async () => {
    const { inbox, completed, failed, settled } = newApp(newPlace());
    await inbox.track([{ idempotencyKey: "k", context: "mine" }], { batchId: "run", deadlineMs: 1 });
    expect(await finish(inbox, "run")).toEqual({ missing: 1 });
    expect(failed).toMatchObject([{ task: { id: expect.stringMatching(/^missing:/), idempotencyKey: "k" } }]);

    await post(inbox, completedDelivery({ task: { idempotencyKey: "k" } }));
    expect(await finish(inbox, "run")).toEqual({ completed: 1 });
    expect(completed).toMatchObject([{ context: "mine" }]);
    expect(settled).toHaveLength(1);
  });

  test("ends a wait when the signal aborts, the inbox closes or there is no such batch", async () => {
    const { inbox } = newApp(newPlace());
    await track(inbox, ["a"]);

    await expect(inbox.waitForBatch("run", { signal: AbortSignal.timeout(30) })).rejects.toHaveProperty(
      "name",
      "TimeoutError",
    );
    await expect(inbox.waitForBatch("nope")).rejects.toThrow('there is no batch "nope"');
    await Promise.all([expect(inbox.waitForBatch("run")).rejects.toThrow("closed"), inbox.close()]);
  });

  test("lists its members in order, by page and by state", async () => {
    const { inbox } = newApp(newPlace());
    await track(inbox, ["a", "b", "c", "d", "e"]);
    await answer(inbox, "b");
    await inbox.idle();

    const first = await inbox.tasks({ batchId: "run", state: "open", limit: 2 });
    const second = await inbox.tasks({ batchId: "run", state: "open", limit: 2, cursor: first.nextCursor });
    expect([...first.items, ...second.items]).toMatchObject(
      ["a", "c", "d", "e"].map((taskId) => ({ taskId, context: taskId, waitingFor: "result", reason: null })),
    );
    expect(second.nextCursor).toBeNull();
    expect(await inbox.tasks({ batchId: "nope" })).toEqual({ items: [], nextCursor: null });
    const { createdAt, deadlineAt } = await inbox.batch("run");
    expect(Date.parse(deadlineAt) - Date.parse(createdAt)).toBe(24 * 3_600_000);
  });

  test("is pruned once it has settled, unless its onBatchSettled is dead", async () => {
    const { inbox } = newApp(newPlace(), {
      retentionMs: 0,
      onBatchSettled({ id }) {
        if (id === "dead") throw new PermanentError("Broken.");
      },
    });
    for (const batchId of ["dead", "open", "done"]) await track(inbox, [batchId], { batchId });
    for (const id of ["dead", "done"]) await answer(inbox, id);

    await expect.poll(() => inbox.batch("done")).toBeUndefined();
    await inbox.tick();
    expect((await inbox.batches()).items.map(({ id }) => id).sort()).toEqual(["dead", "open"]);
  });
});
