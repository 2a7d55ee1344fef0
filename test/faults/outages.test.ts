import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe } from "vitest";
import { findProgram } from "../support/programs.ts";
import { post } from "../support/stores.ts";
import { order, PATIENTLY, test } from "./rig.ts";

/** Starts a host whose callback for "held" waits for the command "release". */
async function hostWithHeldCallback(rig, expect, options) {
  const host = await rig.host(options);
  await host.post(order("held", { isHeld: true }));
  await expect.poll(() => host.told("run")).toHaveLength(1);
  return host;
}

async function expectOneRunOfHeld(rig, expect) {
  await expect.poll(() => rig.stateOf("held"), PATIENTLY).toBe("done");
  expect(await rig.observer.get("held")).toMatchObject({ attempts: 1, errors: [] });
}

describe.concurrent("a write lock that another program holds", () => {
  test("for 10 s delays the 200, and none of the app's own routes", async ({ rig, expect }) => {
    const host = await hostWithHeldCallback(rig, expect);
    const unlock = rig.lock();
    let isAnswered = false;

    const answer = host.post(order("late")).finally(() => {
      isAnswered = true;
    });
    const tenSeconds = setTimeout(10_000);
    for (let visit = 0; visit < 5; visit++) expect(await (await fetch(host.origin)).text()).toBe("the app");
    await tenSeconds;
    expect(isAnswered).toBe(false);
    unlock();

    expect((await answer).status).toBe(200);
    await expect.poll(() => rig.stateOf("late")).toBe("done");
  });

  test("for good gives 503 and one logged cause; afterwards, 200 and one callback", async ({ rig, expect }) => {
    const host = await rig.host();
    await host.post(order("first"));
    await expect.poll(() => rig.stateOf("first")).toBe("done");
    const unlock = rig.lock();
    const payload = order("refused");

    const answer = await host.post(payload);

    expect([answer.status, answer.headers.get("retry-after")]).toEqual([503, "5"]);
    await expect.poll(() => host.told("log")).toMatchObject([{ message: expect.stringContaining("write lock") }]);
    expect(await rig.stateOf("refused")).toBeUndefined();

    unlock();
    expect((await host.post(payload)).status).toBe(200);
    await expect.poll(() => rig.observer.get("refused")).toMatchObject({ state: "done", attempts: 1, redeliveries: 0 });
  });

  test("for longer than a lease does not make one process take another's delivery", async ({ rig, expect }) => {
    const owner = await hostWithHeldCallback(rig, expect);
    const other = await rig.host();
    await other.post(order("first"));
    const unlock = rig.lock();

    expect((await other.post(order("refused"))).status).toBe(503);
    unlock();
    await other.post(order("second"));
    await expect.poll(() => rig.stateOf("second")).toBe("done");
    owner.command("release");

    await expectOneRunOfHeld(rig, expect);
  });

  test("does not keep a closed process alive, even with a run.write waiting", async ({ rig, expect }) => {
    await rig.keepResults();
    const host = await hostWithHeldCallback(rig, expect, { closesOnSigterm: { timeoutMs: 100 } });
    rig.lock();
    host.command("release");
    await expect.poll(() => host.told("returned")).toHaveLength(1);

    host.signal("SIGTERM");

    expect(await host.ended).toMatchObject({ code: 0 });
  });
});

describe.skipIf(!findProgram("prlimit")).concurrent("a full disk", () => {
  // A limit on the size of a process's files makes its writes fail as on a full disk, and needs no privilege.
  const limitFiles = (host, bytes) => execFileSync("prlimit", [`--pid=${host.pid}`, `--fsize=${bytes}:`]);

  test("gives 503 and one logged cause, then 200 once it is freed, and loses nothing", async ({ rig, expect }) => {
    await rig.keepResults();
    const host = await rig.host();
    limitFiles(host, 2_000_000);
    const payloads = Array.from({ length: 60 }, (_, id) => order(`task-${id}`, { text: "x".repeat(50_000) }));

    const refused = [];
    for (const payload of payloads) {
      const { status } = await host.post(payload);
      expect([200, 503]).toContain(status);
      if (status === 503) refused.push(payload);
    }
    expect(refused.length).toBeGreaterThan(10);
    expect(refused.length).toBeLessThan(60);
    await expect.poll(() => host.told("log")).toMatchObject([{ message: expect.stringMatching(/disk.*space/) }]);

    limitFiles(host, "unlimited");
    for (const payload of refused) expect((await host.post(payload)).status).toBe(200);

    await expect.poll(rig.counts).toMatchObject({ done: 60 });
    expect((await rig.results()).map((row) => row.task_id)).toEqual(payloads.map(({ task }) => task.id).toSorted());
    expect(host.told("run")).toHaveLength(60);
    expect(await rig.place.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  });

  for (const hasWrites of [false, true]) {
    const title = `that outlasts a lease delays a settlement ${hasWrites ? "with" : "without"} writes, and repeats no run`;
    test(title, async ({ rig, expect }) => {
      if (hasWrites) await rig.keepResults();
      const host = await hostWithHeldCallback(rig, expect);
      limitFiles(host, 0);

      host.command("release");
      await setTimeout(11_000);
      expect(await rig.stateOf("held")).toBe("running");
      limitFiles(host, "unlimited");

      await expectOneRunOfHeld(rig, expect);
      expect(host.told("log")).toHaveLength(1);
      if (hasWrites) expect(await rig.results()).toHaveLength(1);
    });
  }
});

describe.concurrent("the death of the store's thread", () => {
  test("refuses the request that was waiting, and a new thread takes the next", async ({ rig, expect }) => {
    const host = await hostWithHeldCallback(rig, expect);
    const unlock = rig.lock();
    const payload = order("caught");

    const answer = host.post(payload);
    await setTimeout(2000);
    host.command("break-thread");

    expect((await answer).status).toBe(503);
    await expect.poll(() => host.told("log")).toMatchObject([{ message: expect.stringContaining("thread died") }]);
    unlock();
    expect((await host.post(payload)).status).toBe(200);
    await expect.poll(() => rig.observer.get("caught")).toMatchObject({ state: "done", attempts: 1 });
  });

  test("is logged even when nothing waits for it, and loses no lease", async ({ rig, expect }) => {
    const host = await hostWithHeldCallback(rig, expect);
    rig.inbox({ onCompleted() {} });

    host.command("break-thread");
    await expect.poll(() => host.told("log")).toMatchObject([{ message: expect.stringContaining("thread died") }]);
    await setTimeout(14_000);
    host.command("release");

    await expectOneRunOfHeld(rig, expect);
  });
});

test.concurrent("a file that is removed under a running app gets no more 200s", async ({ rig, expect }) => {
  const inbox = rig.inbox();
  await inbox.ready();

  rmSync(rig.place.path);

  expect((await post(inbox, order("doomed"))).status).toBe(503);
});
