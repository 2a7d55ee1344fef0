import { readFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, onTestFinished, test } from "vitest";
import { newInbox, newPlace, SECRET } from "../support/stores.ts";
import { describeOnAdapters, HOOK, sharedApp, startApp } from "./apps.ts";

const OLD_SECRET = "an-old-secret.of~another_shape";

describeOnAdapters("the secret", (mount) => {
  const app = sharedApp(mount, { secret: [SECRET, OLD_SECRET] });

  test.each([
    "/hooks",
    "/hooks/",
    "/hooks/wrong",
    `/hooks/${OLD_SECRET.slice(0, -1)}`,
    `/hooks/${OLD_SECRET}x`,
    `/hooks/${OLD_SECRET.toUpperCase()}`,
    `/hooks/x${SECRET}`,
    `${HOOK}/more`,
    `/hooks?secret=/${SECRET}`,
    `/hooks/${"é".repeat(OLD_SECRET.length)}`,
  ])("is not in %s", async (path) => {
    expect((await app.post(completedDelivery(), { path })).status).toBe(404);
    expect(await app.stored()).toEqual([]);
    expect(app.log).toEqual([]);
  });

  test.each(["GET", "HEAD", "PUT", "DELETE"])("does not make a %s ours", async (method) => {
    expect((await app.send(HOOK, { method })).status).toBe(404);
  });

  test("can be any of a rotation, and the first goes into new URLs", async () => {
    for (const path of [HOOK, `/hooks/${OLD_SECRET}`, `/hooks/${OLD_SECRET.replace("~", "%7E")}`, `/hooks/a/${SECRET}`])
      expect((await app.post(completedDelivery(), { path })).status, path).toBe(200);
    expect(await app.inbox.url("https://example.com/hooks")).toBe(`https://example.com${HOOK}`);
  });

  test("of an older URL is counted each time, and warned about once, without being quoted", async () => {
    for (let sent = 0; sent < 3; sent++)
      expect((await app.post(completedDelivery(), { path: "/hooks/qwh_retired0123456789" })).status).toBe(404);

    expect(await app.inbox.stats()).toMatchObject({ wrongSecret: 3, lastWrongSecretAt: expect.any(String) });
    expect(app.log).toEqual([{ level: "warn", message: expect.stringMatching(/old URL/) }]);
    expect(app.log[0].message).not.toContain("retired");
  });

  test("that is stored is waited for while the store opens, and only by requests of its shape", async () => {
    const place = newPlace();
    const before = newInbox(place, { secret: undefined });
    const path = new URL(await before.url("https://example.com/hooks")).pathname;
    await before.close();
    const lock = new Sqlite(place.path);
    onTestFinished(() => lock.close());
    lock.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");

    const restarted = await startApp(mount, { database: place.database, secret: undefined });
    const answered = [];
    const waiting = [path, "/hooks/qwh_notTheStoredOne0123"].map(async (path) => {
      const { status } = await restarted.post(completedDelivery(), { path });
      answered.push(path);
      return status;
    });
    expect((await restarted.post("{}", { path: "/hooks/orders" })).status).toBe(404);
    expect(answered).toEqual([]);

    lock.close();
    expect(await Promise.all(waiting)).toEqual([200, 404]);
    expect(await restarted.takeCalls()).toHaveLength(1);
  });

  test("reaches no answer, log or record, even when the application's errors quote it", async () => {
    const place = newPlace();
    const leak = (url) => {
      throw new Error(`Could not reach ${url}`, { cause: new Error(url) });
    };
    const leaky = await startApp(mount, {
      database: place.database,
      maxBodyBytes: 1000,
      retry: { maxAttempts: 2, backoffMs: () => 0 },
      verify: ({ headers, url }) => (headers.has("x-throw") ? leak(url) : !headers.has("x-refuse")),
      onCompleted: () => leak(HOOK),
      onFailed: undefined,
    });
    const answers = [
      await leaky.post(completedDelivery()),
      await leaky.post(failedDelivery()),
      await leaky.post("junk"),
      await leaky.post("junk", { headers: { "x-refuse": "1" } }),
      await leaky.post("junk".repeat(1000)),
      await leaky.post("junk", { headers: { "x-throw": "1" } }),
    ];
    await expect.poll(() => leaky.log.some(({ message }) => /dead/.test(message))).toBe(true);
    await leaky.inbox.close();

    expect(answers.map(({ status }) => status)).toEqual([200, 200, 400, 401, 413, 503]);
    const said = JSON.stringify([answers, leaky.log]);
    const file = readFileSync(place.path, "latin1");
    for (const text of [said, file]) {
      expect(text.includes("/hooks/[redacted]")).toBe(true);
      expect(text.includes(SECRET)).toBe(false);
    }
  });
});
