import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { describeOnStores } from "../support/stores.ts";
import { clockedStore, HOUR, MAX_ATTEMPTS } from "./clocked-store.ts";
import { LEASE_MS, Model, RETENTION } from "./model.ts";

// Few ids and keys, so that they collide often.
const task = fc.record({
  id: fc.constantFrom("a", "b", "c", "d", "e", "f\u0000", "\ud800"),
  status: fc.constantFrom("COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "FAILED", "QUEUED"),
  idempotencyKey: fc.constantFrom("k", "k", "l", "", null),
  ageMs: fc.constantFrom(undefined, 0, 12 * HOUR, 12 * HOUR + 1),
});
const ending = fc.record({ claim: fc.nat(), kind: fc.constantFrom("done", "done", "retry", "dead", "released") });
const step = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      do: fc.constant("commit"),
      tasks: fc.array(task, { maxLength: 3 }),
      endings: fc.array(ending, { maxLength: 2 }),
      slots: fc.nat(3),
      isIdle: fc.constantFrom(true, true, false),
    }),
  },
  { weight: 3, arbitrary: fc.record({ do: fc.constant("crash") }) },
  {
    weight: 3,
    arbitrary: fc.record({
      do: fc.constant("wait"),
      ms: fc.constantFrom(1, LEASE_MS - 1, LEASE_MS, 25 * HOUR, 31 * 24 * HOUR),
    }),
  },
  { weight: 4, arbitrary: fc.record({ do: fc.constantFrom("renew", "replay", "discard", "prune"), which: fc.nat() }) },
);

/** Takes each step in the store and in the model, and holds them to the same answers. */
class Run {
  /** Every claim ever made, the void ones too: a process may settle at any time. */
  claims = [];

  constructor(store, place) {
    this.store = store;
    this.table = place.table("writes");
    this.model = new Model(store.clock);
  }

  async commit({ tasks = [], endings = [], slots, isIdle }) {
    const { store, model } = this;
    const payloads = tasks.map(({ ageMs, ...fields }) => ({
      task: { ...fields, createdAt: ageMs === undefined ? null : new Date(store.clock.now - ageMs).toISOString() },
    }));
    const settlements = this.claims.length === 0 ? [] : endings.map((one) => this.#settlement(one));
    const deadBefore = model.deliveries.filter(({ state }) => state === "dead");

    const { admissions, claims, dead } = await store.commit({ payloads, settlements, slots, isIdle });

    for (const settlement of settlements) model.settle(settlement);
    expect(admissions).toEqual(payloads.map((payload, index) => model.admit(payload, admissions[index].id)));
    if (slots > 0) model.expireLeases();
    const { ids, count } = slots > 0 ? model.claimable(slots, isIdle) : { ids: [], count: 0 };
    expect(claims).toHaveLength(count);
    for (const claim of claims) {
      expect(ids).toContain(claim.id);
      expect(claim).toMatchObject(model.claim(claim));
      const payload =
        typeof claim.body === "number" ? payloads[claim.body] : JSON.parse(Buffer.from(claim.body).toString());
      expect(payload.task).toMatchObject({ id: model.byId(claim.id).taskId, status: claim.callback.toUpperCase() });
    }
    const newlyDead = model.deliveries.filter(
      (delivery) => delivery.state === "dead" && !deadBefore.includes(delivery),
    );
    expect(new Set(dead)).toEqual(new Set(newlyDead.map(({ id }) => id)));
    this.claims.push(...claims);
  }

  async crash() {
    this.wait({ ms: LEASE_MS });
    await this.commit({ slots: MAX_ATTEMPTS, isIdle: true });
  }

  wait({ ms }) {
    this.store.clock.now += ms;
  }

  async renew({ which }) {
    if (this.claims.length === 0) return;
    await this.store.renew([this.#recentClaim(which)]);
    this.model.renew(this.#recentClaim(which));
  }

  replay({ which }) {
    return this.#mend("replay", which);
  }

  discard({ which }) {
    return this.#mend("discard", which);
  }

  async prune() {
    while ((await this.store.prune(RETENTION)) > 0);
    this.model.prune();
  }

  async compare() {
    const { store, model } = this;
    const { items } = await store.scan({ limit: 1000 });
    const rows = await store.load(items.map(({ id }) => id));
    const view = ({ id, taskId, state, attempts, redeliveries, hasPayload }) => ({
      id,
      taskId,
      state,
      attempts,
      redeliveries,
      hasPayload,
    });
    expect(items.map((item, index) => view({ ...item, hasPayload: rows[index].body !== null }))).toEqual(
      model.deliveries.map(view).reverse(),
    );

    for (const [state, count] of Object.entries((await store.stats()).counts)) {
      const expected = items.filter((item) => item.state === state);
      expect(count, state).toBe(expected.length);
      if (count > 0) expect((await store.scan({ state, limit: 1000 })).items).toEqual(expected);
    }
    const written = await store.query(`SELECT name FROM ${this.table}`);
    expect(written.map(({ name }) => name).sort()).toEqual(model.writes.toSorted());
  }

  async #mend(action, which) {
    const delivery = this.model.deliveries[which % this.model.deliveries.length];
    if (delivery)
      expect(await this.store[action]([{ id: delivery.id, state: delivery.state }])).toBe(this.model[action](delivery));
  }

  #recentClaim(which) {
    return this.claims.at(-1 - (which % Math.min(this.claims.length, 5)));
  }

  #settlement({ claim, kind }) {
    const { id, token } = this.#recentClaim(claim);
    const failure = { name: "Error", message: "It threw." };
    const outcomes = {
      done: { kind: "done", writes: [{ sql: `INSERT INTO ${this.table} VALUES ($1)`, params: [`${id}:${token}`] }] },
      retry: { kind: "failed", failure, retryInMs: 5000 },
      dead: { kind: "failed", failure, retryInMs: null },
      released: { kind: "released" },
    };
    return { id, token, outcome: outcomes[kind] };
  }
}

describeOnStores("the store's contract for deliveries", (newPlace) => {
  test("follows the model through random deliveries, claims, crashes, settlements, replays and pruning", async () => {
    const place = newPlace();
    const store = clockedStore(place);
    onTestFinished(() => store.close());
    await store.query(`CREATE TABLE ${place.table("writes")} (name TEXT)`);

    const property = fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 50 }), async (steps) => {
      await store.reset();
      await store.query(`DELETE FROM ${place.table("writes")}`);
      const run = new Run(store, place);
      for (const [index, one] of steps.entries()) {
        await run[one.do](one);
        if (index % 5 === 0) await run.compare();
      }
      await run.compare();
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: place.kind === "sqlite" ? 60 : 8,
      endOnFailure: true,
    });
  }, 120_000);

  test("claims a backlog of large bodies a few at a time, oldest first", async () => {
    const store = clockedStore(newPlace());
    onTestFinished(() => store.close());
    const response = { text: "x".repeat(12 * 2 ** 20) };
    for (const id of "abcd") await store.commit({ payloads: [{ task: { id, status: "COMPLETED" }, response }] });
    const claimed = async () => (await store.commit({ slots: 10 })).claims.map(({ taskId }) => taskId).join("");

    expect([await claimed(), await claimed()]).toEqual(["abc", "d"]);
  });
});
