import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, newPlace, post, recordingLogger } from "../support/stores.ts";
import { countsOf, newGate, postTasks } from "./support.ts";

/** Makes the app's tables. `keep` writes a row that has no unique key, so a repeat would show. */
async function createTables(place) {
  const [results, parents, children] = ["results", "parents", "children"].map(place.table);
  await place.query(`CREATE TABLE ${results} (note TEXT)`);
  await place.query(`CREATE TABLE ${parents} (id INTEGER PRIMARY KEY)`);
  await place.query(`CREATE TABLE ${children} (parent INTEGER REFERENCES ${parents} DEFERRABLE INITIALLY DEFERRED)`);
  await place.query(`INSERT INTO ${parents} VALUES (1)`);
  return {
    ...{ results, parents, children },
    keep: (run, note) => run.write(`INSERT INTO ${results} VALUES ($1)`, [note]),
    notes: async () => (await place.query(`SELECT note FROM ${results}`)).map(({ note }) => note).sort(),
  };
}

const FAULTY = {
  "a syntax error": () => "INSERT INTO",
  "a missing parameter": ({ results }) => `INSERT INTO ${results} VALUES ($1)`,
  "a repeated key": ({ parents }) => `INSERT INTO ${parents} VALUES (1)`,
  "a deferred foreign key": ({ children }) => `INSERT INTO ${children} VALUES (404)`,
  "ON CONFLICT ROLLBACK": ({ parents }) => `INSERT OR ROLLBACK INTO ${parents} VALUES (1)`,
  "two statements": ({ results }) => `INSERT INTO ${results} VALUES ('a'); INSERT INTO ${results} VALUES ('b')`,
  "a statement and a COMMIT": ({ results }) => `INSERT INTO ${results} VALUES ('a'); COMMIT`,
  "a COMMIT in a block": () => "DO $$ BEGIN COMMIT; END $$",
  "transaction control": () => "COMMIT",
};

describeOnStores("run.write", (newPlace) => {
  test("commits with the attempt that succeeds, once, and once more for a replay", async () => {
    const place = newPlace();
    const { keep, notes } = await createTables(place);
    const onCompleted = (_, run) => {
      keep(run, `attempt ${run.attempt}`);
      if (run.attempt === 1) throw new Error("Not yet.");
    };
    const inbox = newInbox(place, { onCompleted, retry: { backoffMs: () => 0 } });

    await postTasks(inbox, "one", "one");
    await inbox.idle();
    expect(await notes()).toEqual(["attempt 2"]);

    await inbox.replay("one");
    await inbox.idle();
    expect(await notes()).toEqual(["attempt 2", "attempt 2"]);
  });

  test("runs in order, with its parameters as they were at the call", async () => {
    const place = newPlace();
    const { results, notes } = await createTables(place);
    const onCompleted = (_, run) => {
      const params = ["it's $2; -- 😀"];
      run.write(`-- A comment.\ninsert into ${results} values ($1);`, params);
      params[0] = "changed";
      run.write(`UPDATE ${results} SET note = $2 || note || $1`, [7, "then "]);
    };
    const inbox = newInbox(place, { onCompleted });

    await postTasks(inbox, "one");
    await inbox.idle();

    expect(await notes()).toEqual(["then it's $2; -- 😀7"]);
  });

  test("that is faulty costs its own attempt, and never a neighbour's or an acknowledgement", async () => {
    const place = newPlace();
    const tables = await createTables(place);
    let gate;
    const onCompleted = async ({ task, response }, run) => {
      await gate.opened;
      tables.keep(run, task.id);
      if (response.sql && run.attempt === 1) run.write(response.sql);
    };
    const inbox = newInbox(place, { onCompleted, retry: { backoffMs: () => 0 } });
    const expected = [];

    for (const [fault, toSql] of Object.entries(FAULTY)) {
      const [before, after, arriving] = ["before", "after", "arriving with"].map((when) => `${when} ${fault}`);
      gate = newGate();
      await postTasks(inbox, before);
      await post(inbox, completedDelivery({ task: { id: fault }, response: { sql: toSql(tables) } }));
      await postTasks(inbox, after);
      // The three callbacks end in one turn of the event loop, and so share a commit with the fourth's arrival.
      gate.open();
      await postTasks(inbox, arriving);
      await inbox.idle();

      const failure = { attempt: 1, message: expect.stringContaining("run.write") };
      expect(await inbox.get(fault), fault).toMatchObject({ state: "done", attempts: 2, errors: [failure] });
      for (const id of [before, after, arriving]) expect(await inbox.get(id), id).toMatchObject({ attempts: 1 });
      expected.push(before, fault, after, arriving);
    }

    expect(await tables.notes()).toEqual(expected.sort());
    expect(await countsOf(inbox)).toEqual({ done: expected.length });
  });

  test("commits nothing for an attempt that timed out or was handed back", async () => {
    const place = newPlace();
    const { keep, notes } = await createTables(place);
    const onCompleted = async (_, run) => {
      keep(run, "early");
      await new Promise((resolve) => run.signal.addEventListener("abort", resolve));
      keep(run, "late");
    };
    const impatient = newInbox(place, { onCompleted, timeoutMs: 20, retry: { maxAttempts: 1 } });
    await postTasks(impatient, "timed out");
    await impatient.close();
    const closing = newInbox(place, { onCompleted });
    await postTasks(closing, "handed back");
    await closing.close({ timeoutMs: 20 });

    expect(await countsOf(newInbox(place))).toEqual({ dead: 1, pending: 1 });
    expect(await notes()).toEqual([]);
  });
});

test("run.write after its callback has returned does nothing, and says so", async () => {
  const place = newPlace();
  const { keep, notes } = await createTables(place);
  const logger = recordingLogger();
  const runs = [];
  const inbox = newInbox(place, { onCompleted: (_, run) => runs.push(run), logger });
  await postTasks(inbox, "one");
  await inbox.idle();

  keep(runs[0], "late");
  await inbox.idle();

  expect(await notes()).toEqual([]);
  expect(logger.lines).toMatchObject([{ level: "error", message: expect.stringContaining("await") }]);
});

test("run.write on SQLite takes ? and named parameters, and every kind of value", async () => {
  const place = newPlace();
  await place.query("CREATE TABLE things (value)");
  const values = ["text", 1, 1.5, 2n ** 40n, true, null, undefined, new Date(0), Buffer.from("bytes")];
  const onCompleted = (_, run) => {
    for (const value of values) run.write("INSERT INTO things VALUES (?)", [value]);
    run.write("INSERT INTO things VALUES (@first || :second)", { first: "na", second: "med" });
  };
  const inbox = newInbox(place, { onCompleted });

  await postTasks(inbox, "one");
  await inbox.idle();

  expect((await place.query("SELECT quote(value) AS sql FROM things")).map(({ sql }) => sql).join(" ")).toBe(
    "'text' 1 1.5 1099511627776 1 NULL NULL '1970-01-01T00:00:00.000Z' X'6279746573' 'named'",
  );
});

test("run.write that misuses a full-text table fails its attempt, and is not taken for a corrupt file", async () => {
  const place = newPlace();
  await place.query("CREATE VIRTUAL TABLE words USING fts5(body, content='')");
  const onCompleted = (_, run) => run.write("INSERT INTO words (words, rowid, body) VALUES ('delete', 1, 'absent')");
  const inbox = newInbox(place, { onCompleted, retry: { maxAttempts: 1 } });

  await postTasks(inbox, "one");

  await expect
    .poll(() => inbox.get("one"))
    .toMatchObject({ state: "dead", lastError: expect.stringContaining("run.write") });
});

test.for([
  ["a table that is out of ids", null, /AUTOINCREMENT/],
  ["a parameter that cannot reach the store's thread", () => {}, /could not be cloned/],
])("run.write on SQLite with %s fails only its own attempt", async ([, id, cause]) => {
  const place = newPlace();
  await place.query("CREATE TABLE counted (id INTEGER PRIMARY KEY AUTOINCREMENT)");
  await place.query("INSERT INTO counted VALUES (9223372036854775807)");
  const gate = newGate();
  const onCompleted = async ({ task }, run) => {
    await gate.opened;
    run.write("INSERT INTO counted VALUES (?)", [task.id === "faulty" ? id : 1]);
  };
  const inbox = newInbox(place, { onCompleted, retry: { maxAttempts: 1 } });

  await postTasks(inbox, "faulty", "innocent");
  gate.open();

  await expect.poll(() => countsOf(inbox)).toEqual({ dead: 1, done: 1 });
  expect((await inbox.get("faulty")).lastError).toMatch(cause);
});
