import { PermanentError } from "querying-webhooks";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { describe, expect, test } from "vitest";
import { findProgram } from "../support/programs.ts";
import { describeOnStores, newInbox, newPlace, post, SECRET } from "../support/stores.ts";
import { at, CONTROL, failure, json, output, parseLines, run, start, startOnTerminal } from "./command.ts";

/** Two dead deliveries and a done one, with no app running. Gives an inbox that only looks. */
async function seed(place) {
  const app = newInbox(place, { onCompleted: () => Promise.reject(new PermanentError("No such customer")) });
  await app.track([{ taskId: "a" }], { batchId: "monday" });
  await post(app, completedDelivery({ task: { id: "a", taskType: "GEMINI" } }));
  await post(app, completedDelivery({ task: { id: "b" } }));
  await post(app, failedDelivery({ task: { id: "c" } }));
  await app.idle();
  await app.close();
  return newInbox(place);
}

const statesIn = async (inbox) => Promise.all(["a", "b", "c"].map(async (id) => (await inbox.get(id)).state));

describeOnStores(
  "deliveries",
  (newPlace) => {
    test("list filters and pages", async () => {
      const place = newPlace();
      await seed(place);
      const ids = async (...args) => (await json(["list", ...args, ...at(place)])).items.map((item) => item.taskId);

      expect(await ids("--status", "failed", "--since", "2h")).toEqual(["c"]);
      expect(await ids("--state", "dead", "--type", "GEMINI", "--batch", "monday")).toEqual(["a"]);
      expect(await ids("--since", "2999-01-01")).toEqual([]);
      const { stderr } = await run(["list", "--limit", "2", ...at(place)]);
      expect(await ids(...stderr.trim().split(" ").slice(-2))).toEqual(["a"]);
    });

    test("replay and discard act on what is named, and run no callback themselves", async () => {
      const place = newPlace();
      const inbox = await seed(place);

      expect(await json(["replay", "--type", "GEMINI", ...at(place)])).toEqual({ replayed: 1 });
      expect(await json(["discard", "--since", "1d", "--yes", ...at(place)])).toEqual({ discarded: 1 });
      expect(await statesIn(inbox)).toEqual(["pending", "discarded", "done"]);
    });
  },
  ["SQLite", "Postgres"],
);

test("replay and discard refuse to guess, and say why", async () => {
  const place = newPlace();
  const inbox = await seed(place);
  const refusal = (...args) => failure([...args, ...at(place)]);

  expect(await refusal("replay")).toContain("Say what to replay");
  expect(await refusal("discard", "--yes")).toContain("Say what to discard");
  expect(await refusal("discard", "--state", "dead")).toContain("add --yes");
  expect(await refusal("replay", "a", "absent")).toContain('No delivery has the task id "absent"');
  expect(await refusal("discard", "c")).toContain("it is done");
  expect(await statesIn(inbox)).toEqual(["dead", "dead", "done"]);

  await newInbox(place, { background: false, retentionMs: 0 }).tick();
  expect(await refusal("replay", "c")).toContain("pruned");
});

test("no output holds a payload's control characters, or the secret", async () => {
  const place = newPlace();
  const text = "a\u001b[2J\u009b31m\u0007\r\u007f\u202eb";
  const inbox = newInbox(place, { onCompleted: () => Promise.reject(new PermanentError(text)) });
  const payload = completedDelivery({ task: { id: text, taskType: text, idempotencyKey: text }, response: { text } });
  await inbox.track([{ taskId: text, context: text }], { batchId: text, context: text });
  await post(inbox, payload);
  await post(inbox, `${text} ${SECRET}`);
  await inbox.idle();

  const env = { QUERYING_WEBHOOKS_SECRET: SECRET };
  for (const args of [["stats"], ["list"], ["show", text], ["batch", text], ["export"], ["export", "--format=csv"]]) {
    const printed = await output([...args, ...at(place)], { env });
    expect(printed, args[0]).toContain("a\\u001b[2J\\u009b");
    expect(printed, args[0]).not.toMatch(CONTROL);
    expect(printed, args[0]).not.toContain(SECRET);
  }
  const shown = await output(["show", text, "--json", ...at(place)]);
  expect(shown).not.toMatch(CONTROL);
  expect(JSON.parse(shown).payload).toEqual(payload);
});

test("export writes JSON Lines, or CSV in which text stays text", async () => {
  const place = newPlace();
  const inbox = newInbox(place);
  const payloads = ["=1+1", " @SUM(A1)", 'two\n"lines"'].map((text) => completedDelivery({ response: { text } }));
  for (const payload of payloads) await post(inbox, payload);

  const lines = parseLines(await output(["export", ...at(place)]));
  expect(lines.map(({ payload }) => payload)).toEqual(payloads.toReversed());
  const csv = await output(["export", "--format", "csv", ...at(place)]);
  expect(csv).toMatch(/^taskId,state,status,/);
  for (const cell of ["'=1+1", "' @SUM(A1)", '"two\n""lines"""']) expect(csv).toContain(`,${cell},`);
});

test("a reader that stops early gets no complaint", async () => {
  const place = newPlace();
  const inbox = newInbox(place);
  const response = { text: "x".repeat(100_000) };
  await Promise.all(Array.from({ length: 50 }, () => post(inbox, completedDelivery({ response }))));

  const { child, ended } = start(["export", ...at(place)]);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

// The flags of `script` differ on BSD.
describe.skipIf(process.platform !== "linux" || !findProgram("script"))("on a terminal", () => {
  test.each([
    ["\n", 1, "dead"],
    ["y\n", 0, "discarded"],
  ])("discarding by filter asks, and %j leads to exit code %i and %s", async (answer, code, state) => {
    const place = newPlace();
    const inbox = await seed(place);
    const asking = startOnTerminal(["discard", "--state", "dead", ...at(place)]);
    await expect.poll(() => asking.stdout).toContain("Discard 2 deliveries");
    asking.child.stdin.write(answer);

    expect((await asking.ended).code).toBe(code);
    expect(await statesIn(inbox)).toEqual([state, state, "done"]);
  });

  test("states have colours, unless NO_COLOR is set", async () => {
    const place = newPlace();
    await seed(place);
    const listed = async (env) => (await startOnTerminal(["list", ...at(place)], env).ended).stdout;

    expect(await listed({})).toContain("\u001b[31mdead");
    expect(await listed({ NO_COLOR: "1" })).toMatch(/ dead +COMPLETED/);
  });
});
