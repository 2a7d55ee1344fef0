import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { batchToSubmit, batchToTrack } from "../../packages/core/src/provider/new-batch.ts";
import { TASK_STATES } from "../../packages/core/src/store/rows.ts";
import { describeOnStores } from "../support/stores.ts";
import { clockedStore, HOUR, KEY_WINDOW_MS } from "./clocked-store.ts";

const MEMBERS = [0, 1, 2, 3, 4];
const ERROR = { code: "VALIDATION_ERROR", message: "No." };

const step = fc.record({
  do: fc.constantFrom(
    "deliver",
    "deliver",
    "deliver",
    "send",
    "send",
    "work",
    "work",
    "work",
    "fillInId",
    "expire",
    "cancel",
    "replay",
    "discard",
  ),
  member: fc.constantFrom(...MEMBERS),
  choice: fc.nat(11),
});

function stepsOn(store, isTracked) {
  const batchOf = (input) => store.openBatch({ ...input, watched: true, keyWindowMs: KEY_WINDOW_MS });
  const options = { batchId: "run", deadlineMs: HOUR };
  const mend = async (action, choice) => {
    const { items } = await store.scan({ limit: 100 });
    if (items.length > 0) await store[action]([items[choice % items.length]]);
  };
  const settle = (claims, outcome) =>
    store.commit({ settlements: claims.map(({ id, token }) => ({ id, token, outcome })) });

  return {
    open() {
      const tasks = MEMBERS.map((member) => ({ idempotencyKey: `key-${member}`, context: member }));
      if (isTracked) return batchOf(batchToTrack(tasks, options));
      return batchOf(
        batchToSubmit(
          tasks.map((task) => ({ ...task, taskType: "CHATGPT", payload: {} })),
          options,
        ),
      );
    },
    deliver({ member, choice }) {
      const task = {
        id: `task-${member}-${choice % 2}`,
        status: choice < 8 ? "COMPLETED" : "FAILED",
        idempotencyKey: `key-${member}`,
      };
      return store.commit({ payloads: [{ task, credits: { creditsCharged: 0.1 } }] });
    },
    async send({ choice }) {
      store.clock.now += 60_000;
      const outcomes = (await store.claimSends(2)).map(({ id, request }) => {
        const accepted = { kind: "accepted", taskId: `${JSON.parse(request).idempotencyKey.replace("key", "task")}-0` };
        const others = [
          { kind: "rejected", error: ERROR },
          { kind: "deferred", keepsPlace: true },
          { kind: "unanswered" },
        ];
        return { id, outcome: others[choice] ?? accepted };
      });
      await store.recordSends({ outcomes, waitMs: 0 });
    },
    fillInId: ({ member }) =>
      isTracked && batchOf(batchToTrack([{ idempotencyKey: `key-${member}`, taskId: `task-${member}-0` }], options)),
    async work({ choice }) {
      const { claims } = await store.commit({ slots: 3 });
      for (const { context, body, callback } of claims) {
        if (context === null || callback === "batch") continue;
        expect(`key-${context}`).toBe(JSON.parse(Buffer.from(body).toString()).task.idempotencyKey);
      }
      await settle(
        claims,
        choice < 9
          ? { kind: "done", writes: [] }
          : { kind: "failed", failure: { name: "Error", message: "" }, retryInMs: null },
      );
      return claims.length;
    },
    expire({ choice }) {
      if (choice < 3) store.clock.now += HOUR;
      return store.expire({ afterLastPoll: false });
    },
    cancel: () => store.cancel("run"),
    replay: ({ choice }) => mend("replay", choice),
    discard: ({ choice }) => mend("discard", choice),
  };
}

async function checkTheBooks(store) {
  const batch = await store.batch("run");
  const { items } = await store.tasks({ batchId: "run", limit: 100, after: 0 });
  const recount = Object.fromEntries(
    TASK_STATES.map((state) => [state, items.filter((task) => task.state === state).length]),
  );
  expect(batch).toMatchObject({ ...recount, total: MEMBERS.length });
  expect(await store.stats()).toMatchObject({
    openTasks: batch.open,
    unsentTasks: items.filter((task) => task.waitingFor === "send").length,
  });
  if (batch.open === 0) expect(batch.settled).toBe(true);

  const rows = await store.query("SELECT source, credits FROM qwh_deliveries WHERE batch_id = 'run'");
  expect(rows.filter(({ source }) => source === "batch")).toHaveLength(Number(batch.settled));
  expect(batch.creditsCharged).toBe(rows.filter(({ credits }) => credits).length / 10);
  return batch;
}

describeOnStores("the store's contract for batches", (newPlace) => {
  test("counts each member once, keeps its context, and settles once, whatever happens in whatever order", async () => {
    const place = newPlace();
    const store = clockedStore(place);
    onTestFinished(() => store.close());

    const property = fc.asyncProperty(
      fc.boolean(),
      fc.array(step, { maxLength: 2 }),
      fc.array(step, { minLength: 10, maxLength: 25 }),
      async (isTracked, early, later) => {
        await store.reset();
        const steps = stepsOn(store, isTracked);
        for (const one of early) await steps.deliver(one);
        await steps.open();
        for (const one of later) {
          await steps[one.do](one);
          await checkTheBooks(store);
        }

        await steps.expire({ choice: 0 });
        while ((await steps.work({ choice: 0 })) > 0);
        expect(await checkTheBooks(store)).toMatchObject({ settled: true, open: 0 });
      },
    );
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: place.kind === "sqlite" ? 60 : 8,
      endOnFailure: true,
    });
  }, 120_000);
});
