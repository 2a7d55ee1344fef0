import { statSync } from "node:fs";
import { post } from "../support/stores.ts";
import { describeOnBoth, order, PATIENTLY, test } from "./rig.ts";

const runsOf = (hosts) => hosts.flatMap((host) => host.told("run"));

describeOnBoth("several processes", (test) => {
  test("answer the same delivery 50 times at once, and run it once", async ({ rig, expect }) => {
    await rig.keepResults();
    const hosts = await Promise.all([rig.host(), rig.host()]);
    const payload = order("one");

    const answers = await Promise.all(Array.from({ length: 50 }, (_, index) => hosts[index % 2].post(payload)));

    expect(answers.map(({ status }) => status)).toEqual(Array(50).fill(200));
    await expect.poll(() => rig.observer.get("one")).toMatchObject({ state: "done", attempts: 1, redeliveries: 49 });
    await expect.poll(() => runsOf(hosts)).toHaveLength(1);
    expect(await rig.results()).toHaveLength(1);
  });

  test("that race to create the store all open it, and agree on its secret", async ({ rig, expect }) => {
    const hosts = await Promise.all(Array.from({ length: 4 }, () => rig.host({ secret: undefined })));

    for (const host of hosts) host.command("url");

    await expect.poll(() => hosts.flatMap((host) => host.told("url"))).toHaveLength(4);
    expect(new Set(hosts.map((host) => host.told("url")[0].url)).size).toBe(1);
    expect(hosts.flatMap((host) => host.told("log"))).toEqual([]);
  });

  test("take over from one that is frozen, whose late result then changes nothing", async ({ rig, expect }) => {
    await rig.keepResults();
    const frozen = await rig.host();
    await frozen.post(order("one", { isHeld: true }));
    await expect.poll(() => frozen.told("run")).toHaveLength(1);
    // Holding the lock makes sure that the host is not frozen with it.
    const unlock = rig.place.kind === "sqlite" ? rig.lock() : undefined;
    frozen.signal("SIGSTOP");
    unlock?.();

    const other = await rig.host();
    await expect.poll(() => rig.stateOf("one"), PATIENTLY).toBe("done");
    await other.kill();
    frozen.signal("SIGCONT");
    frozen.command("release");
    await expect.poll(() => frozen.told("returned")).toHaveLength(1);
    await frozen.post(order("two"));

    await expect.poll(() => rig.stateOf("two")).toBe("done");
    expect(await rig.results()).toEqual([
      { task_id: "one", note: 2 },
      { task_id: "two", note: 1 },
    ]);
  });

  test("leave a callback that outlasts its lease to its owner", async ({ rig, expect }) => {
    const hosts = await Promise.all([rig.host(), rig.host()]);

    await hosts[0].post(order("slow", { waitMs: 14_000 }));

    await expect.poll(() => rig.observer.get("slow"), PATIENTLY).toMatchObject({ state: "done" });
    expect(runsOf(hosts)).toHaveLength(1);
  });

  test("are no different from two inboxes in one, as after a module's reload", async ({ rig, expect }) => {
    const ran = [];
    const inboxes = [1, 2].map(() => rig.inbox({ onCompleted: ({ task }) => ran.push(task.id) }));
    const payloads = Array.from({ length: 40 }, (_, index) => order(`task-${index}`));

    await Promise.all(payloads.flatMap((payload) => inboxes.map((inbox) => post(inbox, payload))));

    await expect.poll(rig.counts).toMatchObject({ done: 40 });
    expect(ran.toSorted()).toEqual(payloads.map(({ task }) => task.id).toSorted());
  });
});

test.concurrent("a callback that blocks the event loop for longer than a lease runs once", async ({ rig, expect }) => {
  const hosts = await Promise.all([rig.host(), rig.host()]);

  expect((await hosts[0].post(order("blocker", { blockMs: 14_000 }))).status).toBe(200);

  await expect.poll(() => rig.stateOf("blocker"), PATIENTLY).toBe("done");
  expect(await rig.observer.get("blocker")).toMatchObject({ attempts: 1, errors: [] });
  expect(runsOf(hosts)).toHaveLength(1);
});

test.concurrent("a callback that blocks the event loop past timeoutMs is run elsewhere", async ({ rig, expect }) => {
  const blocked = await rig.host({ timeoutMs: 1000 });
  await blocked.post(order("blocker", { blockMs: 600_000 }));

  const other = rig.inbox({ onCompleted() {} });

  await expect.poll(() => other.get("blocker"), PATIENTLY).toMatchObject({ state: "done", attempts: 2 });
});

test.concurrent("inboxes that open a new file at the same moment keep it private", async ({ rig, expect }) => {
  await Promise.all(Array.from({ length: 6 }, () => rig.inbox().ready()));

  for (const suffix of ["", "-wal", "-shm"]) expect(statSync(rig.place.path + suffix).mode & 0o777).toBe(0o600);
});
