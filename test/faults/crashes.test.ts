import { post } from "../support/stores.ts";
import { describeOnBoth, order, PATIENTLY, test } from "./rig.ts";

async function killDuringCallback(rig, expect, options) {
  const host = await rig.host(options);
  await host.post(order("victim", { isHeld: true }));
  await expect.poll(() => host.told("run")).toHaveLength(1);
  await host.kill();
}

/** Stores a killer among nine innocents, and restarts the host as a supervisor would until the killer is dead. */
async function expectOnlyTheKillerToDie(rig, expect, death, maxAttempts) {
  await rig.keepResults();
  const innocents = Array.from({ length: 9 }, (_, index) => order(`innocent-${index}`, { waitMs: 200 }));
  for (const payload of innocents.toSpliced(4, 0, order("killer", { death }))) await post(rig.observer, payload);

  let host;
  let deaths = 0;
  const start = async () => {
    host = await rig.host({ retry: { maxAttempts } });
    // One more start than the killer has runs, so that the rig's own kill at the end starts nothing.
    if (deaths <= maxAttempts) host.ended.then(() => ++deaths && start());
  };
  await start();

  await expect.poll(rig.counts, { ...PATIENTLY, timeout: 100_000 }).toMatchObject({ done: 9, dead: 1 });
  expect(deaths).toBe(maxAttempts + 1);
  expect(await rig.observer.get("killer")).toMatchObject({ state: "dead", attempts: maxAttempts + 1 });
  expect((await rig.results()).map((row) => row.task_id)).toEqual(innocents.map(({ task }) => task.id));
  await expect.poll(() => host.told("dead")).toMatchObject([{ taskId: "killer" }]);
}

describeOnBoth("a crash", (test) => {
  test("in a callback is followed by another run, with nothing to unlock", async ({ rig, expect }) => {
    await rig.keepResults();
    await killDuringCallback(rig, expect);
    const [{ startedAt }] = (await rig.observer.list()).items;

    await rig.host();

    await expect.poll(() => rig.stateOf("victim"), PATIENTLY).toBe("done");
    const delivery = await rig.observer.get("victim");
    expect(delivery).toMatchObject({ attempts: 2, errors: [{ attempt: 1, name: "Interrupted" }] });
    // Until its lease ends, a dead process cannot be told from a busy one.
    expect(Date.parse(delivery.startedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(10_000);
    expect(await rig.results()).toEqual([{ task_id: "victim", note: 2 }]);
  });

  test("that a callback causes in its last attempt costs its nine neighbours nothing", ({ rig, expect }) =>
    expectOnlyTheKillerToDie(rig, expect, "signal", 1));
});

test.concurrent("a callback that calls process.exit each time ends dead, and alone", ({ rig, expect }) =>
  expectOnlyTheKillerToDie(rig, expect, "exit", 2));

test.concurrent("a callback that leaves an uncaught exception each time ends dead, and alone", ({ rig, expect }) =>
  expectOnlyTheKillerToDie(rig, expect, "uncaught", 1));

test.concurrent("a slot is kept for an interrupted delivery, however slow the backlog", async ({ rig, expect }) => {
  await killDuringCallback(rig, expect, { concurrency: 2 });
  for (const id of ["slow-1", "slow-2"]) await post(rig.observer, order(id, { waitMs: 600_000 }));

  await rig.host({ concurrency: 2 });

  await expect.poll(() => rig.stateOf("victim"), PATIENTLY).toBe("done");
});

test.concurrent("an interrupted delivery goes ahead of a backlog", async ({ rig, expect }) => {
  await killDuringCallback(rig, expect, { concurrency: 1 });
  await Promise.all(Array.from({ length: 30 }, (_, id) => post(rig.observer, order(`slow-${id}`, { waitMs: 1000 }))));

  await rig.host({ concurrency: 1 });

  await expect.poll(() => rig.stateOf("victim"), PATIENTLY).toBe("done");
  expect((await rig.counts()).pending).toBeGreaterThan(0);
});
