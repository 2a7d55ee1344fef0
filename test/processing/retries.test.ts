import { PermanentError } from "querying-webhooks";
import { expect, test, vi } from "vitest";
import { newInbox, newPlace, recordingLogger, SECRET } from "../support/stores.ts";
import { countsOf, describeOnDialects, postTasks } from "./support.ts";

const AT_ONCE = { backoffMs: () => 0 };
const throwing = (thrown) => () => {
  throw thrown;
};

async function failOnce(place, options) {
  const inbox = newInbox(place, { onCompleted: throwing(new Error("No.")), ...options });
  await postTasks(inbox, "one");
  await inbox.idle();
  return inbox;
}

const waitOf = ({ nextAttemptAt, errors }) => Date.parse(nextAttemptAt) - Date.parse(errors.at(-1).at);

describeOnDialects("a callback that throws", (newPlace) => {
  test("is retried after each backoff, with the payload as it was sent, and keeps its errors", async () => {
    const seen = [];
    const backoffMs = vi.fn((attempt) => attempt * 40);
    const onCompleted = (payload, { attempt }) => {
      seen.push([attempt, payload.task.id]);
      payload.task.id = "changed";
      if (attempt < 3) throw new RangeError(`Not on attempt ${attempt}.`);
    };

    const inbox = await failOnce(newPlace(), { onCompleted, retry: { backoffMs } });

    await expect.poll(() => countsOf(inbox)).toEqual({ done: 1 });
    expect(seen).toEqual([1, 2, 3].map((attempt) => [attempt, "one"]));
    expect(backoffMs.mock.calls).toEqual([[1], [2]]);
    const { errors, startedAt } = await inbox.get("one");
    expect(errors).toMatchObject(
      [1, 2].map((n) => ({ attempt: n, name: "RangeError", message: `Not on attempt ${n}.` })),
    );
    expect(Date.parse(startedAt) - Date.parse(errors[1].at)).toBeGreaterThanOrEqual(80);
  });

  test("keeps its backoff through a redelivery and a restart", async () => {
    const place = newPlace();
    await (await failOnce(place, { retry: { backoffMs: () => 3_600_000 } })).close();
    const onCompleted = vi.fn();

    const inbox = await failOnce(place, { onCompleted });

    const delivery = await inbox.get("one");
    expect(delivery).toMatchObject({ state: "pending", attempts: 1, redeliveries: 1 });
    expect(waitOf(delivery)).toBe(3_600_000);
    expect(onCompleted).not.toHaveBeenCalled();
  });

  test("is dead after ten attempts, tells onDead once, and gets fresh attempts from a replay", async () => {
    const error = new Error("No.");
    const [onCompleted, onDead] = [vi.fn(throwing(error)), vi.fn()];

    const inbox = await failOnce(newPlace(), { onCompleted, onDead, retry: AT_ONCE });

    expect(onCompleted).toHaveBeenCalledTimes(10);
    expect(onDead.mock.calls).toMatchObject([
      [{ state: "dead", attempts: 10, payload: { task: { id: "one" } } }, error],
    ]);
    expect(onDead.mock.calls[0][1]).toBe(error);

    onCompleted.mockImplementation(() => {});
    expect(await inbox.replay("one")).toBe(1);
    await inbox.idle();
    expect(await inbox.get("one")).toMatchObject({ state: "done", attempts: 1 });
    expect(onDead).toHaveBeenCalledOnce();
  });

  test("a PermanentError is dead at once, with a logged error", async () => {
    class UnknownCustomer extends PermanentError {}
    const logger = recordingLogger();

    const inbox = await failOnce(newPlace(), { onCompleted: throwing(new UnknownCustomer("Who?")), logger });

    expect(await inbox.get("one")).toMatchObject({ state: "dead", attempts: 1, lastError: "Who?" });
    expect(logger.lines).toMatchObject([{ level: "error", taskId: "one", error: expect.stringContaining("Who?") }]);
  });

  test("anything at all is recorded, without the secret", async () => {
    const circular = { reason: "a circle" };
    circular.self = circular;
    const thrown = [
      ["plain text", "plain text"],
      [undefined, "undefined"],
      [circular, "a circle"],
      [Symbol("odd"), "Symbol(odd)"],
      [Object.assign(new Error(), { message: { code: 42 } }), "code: 42"],
      [new Error("A nul \0 and half a pair \ud83d."), "A nul \0 and half a pair"],
      [new Error("long ".repeat(100_000)), "long long"],
      [new Error(`POST /hooks/${SECRET} failed`), "POST /hooks/[redacted] failed"],
    ];
    const onCompleted = ({ task }) => Promise.reject(thrown[task.id][0]);
    const inbox = newInbox(newPlace(), { onCompleted, retry: { maxAttempts: 1 } });

    await postTasks(inbox, ...Object.keys(thrown));
    await inbox.idle();

    for (const [id, [, message]] of Object.entries(thrown)) {
      const { state, lastError, errors } = await inbox.get(id);
      expect([state, lastError]).toEqual(["dead", expect.stringContaining(message)]);
      expect(JSON.stringify(errors)).not.toContain(SECRET);
      expect(JSON.stringify(errors).length).toBeLessThan(10_000);
    }
  });
});

test.each([
  ["throws", throwing(new Error("Oops."))],
  ["returns NaN", () => Number.NaN],
  ["returns a negative number", () => -1],
  ["is async", async () => 10],
])("a backoffMs that %s is reported, and the default takes over", async (_, backoffMs) => {
  const logger = recordingLogger();

  const inbox = await failOnce(newPlace(), { retry: { backoffMs }, logger });

  expect(waitOf(await inbox.get("one"))).toSatisfy((waitMs) => waitMs >= 4000 && waitMs <= 6000);
  expect(logger.lines[0]).toMatchObject({ level: "error", message: expect.stringContaining("backoffMs") });
});

test("an onDead that throws is logged, and the inbox carries on", async () => {
  const logger = recordingLogger();
  const onDead = () => Promise.reject(new Error("The pager is down."));

  const inbox = await failOnce(newPlace(), { retry: { maxAttempts: 1 }, onDead, logger });
  await postTasks(inbox, "two");
  await inbox.idle();

  expect(await countsOf(inbox)).toEqual({ dead: 2 });
  expect(logger.lines).toMatchObject(Array(2).fill({ level: "error", error: expect.stringContaining("pager") }));
});

test("a logger that throws costs no delivery", async () => {
  const logger = { warn: throwing(new Error("No log.")), error: throwing(new Error("No log.")) };

  const inbox = await failOnce(newPlace(), { retry: { ...AT_ONCE, maxAttempts: 2 }, logger });

  expect(await inbox.get("one")).toMatchObject({ state: "dead", attempts: 2 });
});
