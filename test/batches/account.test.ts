import { inspect } from "node:util";
import { expect, test } from "vitest";
import { describeOnStores, SECRET } from "../support/stores.ts";
import { API_KEY, finish, newApp, newProvider, newServedApp, scriptedProvider, tasksOf } from "./kit.ts";

describeOnStores(
  "the provider's account",
  (newPlace) => {
    test.each([
      ["a wrong key", { apiKey: "another-key" }, { apiKey: API_KEY }, "UNAUTHORIZED"],
      ["running out of credits", { credits: 5 }, { credits: 100 }, "INSUFFICIENT_CREDITS"],
    ])("%s pauses sending with one error, until it is mended", async (_, fault, cure, code) => {
      const provider = await newProvider(fault);
      const app = await newServedApp(newPlace(), { provider });
      const { batchId } = await app.inbox.submit(tasksOf(10));
      await expect.poll(async () => (await app.inbox.stats()).pause).toMatchObject({ code });
      const { refused } = provider.requests;
      await expect.poll(() => provider.requests.refused).toBeGreaterThan(refused);

      provider.update(cure);
      expect(await finish(app.inbox, batchId)).toEqual({ completed: 10 });
      expect(app.logged("error")).toMatchObject([{ code, message: expect.stringContaining("Sending is paused") }]);
      expect(provider.tasks).toHaveLength(10);
      await expect.poll(async () => (await app.inbox.stats()).pause).toBeNull();
    });

    test("a restart with the right key sends what the wrong one could not", async () => {
      const provider = await newProvider();
      const place = newPlace();
      const wrong = newApp(place, { provider, apiKey: "a-wrong-key" });
      const { batchId } = await wrong.inbox.submit(tasksOf(3));
      await expect.poll(() => wrong.logged("error")).toHaveLength(1);
      await wrong.inbox.close();
      expect(wrong.logged("warn")).toMatchObject([{ unsentTasks: 3, message: expect.stringContaining("3 unsent") }]);

      expect(await finish((await newServedApp(place, { provider })).inbox, batchId)).toEqual({ completed: 3 });
    });

    test("a pause that lasts until the deadline leaves its tasks missing", async () => {
      const app = newApp(newPlace(), { provider: await newProvider({ credits: 0, dialect: "cloro" }) });
      const { batchId } = await app.inbox.submit(tasksOf(2), { deadlineMs: 300 });

      expect(await finish(app.inbox, batchId)).toEqual({ missing: 2 });
      expect(app.failed.map(({ error }) => error.code)).toEqual(["MISSING", "MISSING"]);
      expect(new Set(app.failed.map(({ task }) => task.id)).size).toBe(2);
      expect((await app.inbox.stats()).unsentTasks).toBe(0);
    });

    test("the API key and the secret reach no log, callback or table, even when the provider echoes them", async () => {
      const webhook = { url: `http://127.0.0.1/${SECRET}` };
      const message = `Bearer ${API_KEY} may not post to ${webhook.url}`;
      const error = (code) => ({ error: { code, message, details: { webhook } } });
      const script = [
        [401, error("UNAUTHORIZED")],
        [400, error("VALIDATION_ERROR")],
        [200, { task: { id: "a", webhook } }],
        [500, error("INTERNAL")],
        [200, { task: { id: "a", status: "FAILED", webhook }, webhook, ...error("ENGINE_ERROR") }],
      ];
      const provider = await scriptedProvider((_, count) => script[count - 1]);
      const place = newPlace();
      const app = newApp(place, { provider, webhookUrl: provider.url, pollAfterMs: 0 });
      const { batchId } = await app.inbox.submit(tasksOf(2));
      expect(await finish(app.inbox, batchId)).toEqual({ rejected: 1, failed: 1 });

      const prefix = place.schema ? `${place.schema}.` : "";
      const tables = await Promise.all(
        ["meta", "deliveries", "payloads", "tasks", "batches"].map((name) =>
          place.query(`SELECT * FROM ${prefix}qwh_${name}`),
        ),
      );
      const stored = tables.flat().flatMap(Object.values).join("\n");
      const shown = inspect([app.logged("error"), app.logged("warn"), app.failed], { depth: null });
      for (const text of [stored, shown]) {
        expect(text).toContain("Bearer [redacted]");
        expect(text).not.toContain(API_KEY);
        expect(text).not.toContain(SECRET);
      }
    });
  },
  ["SQLite", "Postgres"],
);
