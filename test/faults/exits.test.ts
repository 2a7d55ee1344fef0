import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { describe } from "vitest";
import { post } from "../support/stores.ts";
import { describeOnBoth, order, test } from "./rig.ts";
import { runScript } from "./scripts.ts";

describeOnBoth("a script exits by itself", (test) => {
  for (const [name, title, stdout, counts] of [
    ["unused", "if it never uses its inbox", "", {}],
    ["unclosed", "without close(), once its callback has ended", "ran\n", { done: 1 }],
    ["closed", "after close()", "ran\nclosed\n", { done: 1 }],
    ["retrying", "while a retry waits", "", { pending: 1 }],
    ["hung", "after close() has handed back a callback that never ends", "", { pending: 1 }],
  ]) {
    test(title, async ({ rig, expect }) => {
      expect(await runScript(rig.place, name)).toMatchObject({ code: 0, stdout });
      expect(await rig.counts()).toMatchObject({ running: 0, ...counts });
    });
  }

  test("only after close(), if it calls work()", async ({ rig, expect }) => {
    const worker = runScript(rig.place, "worker");
    await once(worker.child.stdout, "data");
    await setTimeout(1500);

    await post(rig.observer, order("one"));

    expect(await worker).toMatchObject({ code: 0, stdout: "ready\nclosed\n" });
    expect(await rig.stateOf("one")).toBe("done");
  });
});

describe.concurrent("SIGTERM", () => {
  test("ends an app with no handler at once, as it would without an inbox", async ({ rig, expect }) => {
    const host = await rig.host();
    await host.post(order("held", { isHeld: true }));

    host.signal("SIGTERM");

    expect(await host.ended).toMatchObject({ signal: "SIGTERM", stderr: "" });
  });

  test("is left to the app's own handler, which can drain", async ({ rig, expect }) => {
    const host = await rig.host({ closesOnSigterm: { timeoutMs: 60_000 } });
    await host.post(order("held", { isHeld: true }));
    await expect.poll(() => host.told("run")).toHaveLength(1);

    host.signal("SIGTERM");
    await expect.poll(() => host.told("closing")).toHaveLength(1);
    expect((await host.post(order("late"))).status).toBe(503);
    host.command("release");

    expect(await host.ended).toMatchObject({ code: 0, stderr: "" });
    expect(await rig.counts()).toMatchObject({ done: 1, pending: 0 });
  });
});

describe.concurrent("while the store's threads are busy", () => {
  test("process.exit() keeps its code, and never aborts", async ({ rig, expect }) => {
    const cleanExit = { code: 7, signal: null, stderr: "" };
    expect(await runScript(rig.place, "exit")).toMatchObject(cleanExit);

    // A thread that waits for the lock is nearly always inside SQLite, where stopping it would abort the process.
    rig.lock();
    for (let round = 0; round < 2; round++) expect(await runScript(rig.place, "exit")).toMatchObject(cleanExit);

    expect(await rig.place.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  });

  test("an uncaught error ends the process in the usual way", async ({ rig, expect }) => {
    const { code, stderr } = await runScript(rig.place, "uncaught");

    expect([code, stderr]).toEqual([1, expect.stringContaining("Nobody catches this.")]);
  });
});
