import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, post } from "./support/stores.ts";

const escapeAll = (json) =>
  json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`).replaceAll("/", "\\/");

describeOnStores("search", (newPlace) => {
  const found = async (inbox, search) => (await inbox.list({ search })).items.map((item) => item.taskId);

  test("finds text in any letter case, however the sender escaped it", async () => {
    const inbox = newInbox(newPlace());
    const response = { text: 'Привет, Café "Ünïcode" 😀\nοδός 100%_ a\\b', url: "https://example.com/a/b" };
    await post(inbox, completedDelivery({ task: { id: "plain" }, response }));
    await post(inbox, escapeAll(JSON.stringify(completedDelivery({ task: { id: "escaped" }, response }))));
    await post(inbox, completedDelivery({ task: { id: "other" } }));

    for (const text of ["пРИВЕТ", 'CAFÉ "üNÏ', "cafe\u0301", "😀\nΟΔΌΣ", "100%_", "a\\b", "EXAMPLE.com/a/b"]) {
      expect(await found(inbox, text), text).toEqual(["escaped", "plain"]);
    }
    for (const text of ["Caf.", "1%0", "(", "\u0000"]) expect(await found(inbox, text), text).toEqual([]);
  });

  test("finds an id or a key after the payload has been pruned", async () => {
    const inbox = newInbox(newPlace(), { onCompleted() {}, retentionMs: 0 });
    await post(inbox, completedDelivery({ task: { id: "Task-7", idempotencyKey: "Acme:Tuesday" } }));
    await expect.poll(async () => (await inbox.get("Task-7")).payload).toBeUndefined();

    expect(await found(inbox, "task-7")).toEqual(["Task-7"]);
    expect(await found(inbox, "acme:TUES")).toEqual(["Task-7"]);
  });

  test("finds a result by its customer and its batch, which only the context names", async () => {
    const inbox = newInbox(newPlace());
    await inbox.track([{ taskId: "t", context: { customer: "İstanbul Größe AG" } }], { batchId: "tuesday" });
    for (const id of ["t", "other"]) await post(inbox, completedDelivery({ task: { id } }));

    for (const text of ["istanbul", "GRÖSSE", "größe", "Tuesday"])
      expect(await found(inbox, text), text).toEqual(["t"]);
  });

  test("since and until choose a span of arrivals", async () => {
    const inbox = newInbox(newPlace());
    const times = [];
    for (const id of ["a", "b", "c", "d", "e"]) {
      await post(inbox, completedDelivery({ task: { id } }));
      times.push((await inbox.get(id)).receivedAt);
      await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(times.at(-1)) + 1);
    }
    const listed = async (filter) => (await inbox.list(filter)).items.map((item) => item.taskId).join("");

    expect(await listed({ since: times[1], until: times[3] })).toBe("cb");
    expect(await listed({ until: times[0] })).toBe("");
    expect(await listed({ until: "2999-01-01", state: "pending" })).toBe("edcba");
  });

  test("pages through matches that lie far apart", async () => {
    const inbox = newInbox(newPlace());
    const ids = Array.from({ length: 90 }, (_, index) => `task-${index}`);
    for (const [index, id] of ids.entries()) {
      await post(inbox, completedDelivery({ task: { id }, response: { text: index % 20 === 0 ? "needle" : "hay" } }));
    }

    const first = await inbox.list({ search: "needle", limit: 3 });
    const second = await inbox.list({ search: "needle", limit: 3, cursor: first.nextCursor });
    expect([...first.items, ...second.items].map((item) => item.taskId)).toEqual([
      "task-80",
      "task-60",
      "task-40",
      "task-20",
      "task-0",
    ]);
    expect(second.nextCursor).toBeNull();
  });
});
