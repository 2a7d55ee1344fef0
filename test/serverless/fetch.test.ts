import { Hono } from "hono";
import { webhookHandler } from "querying-webhooks/hono";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeOnStores, post, SECRET } from "../support/stores.ts";
import { newFunction, newPlatform, STORES } from "./kit.ts";

const delivery = (id) => completedDelivery({ task: { id } });

/** A callback that ends when the test says so. */
function heldCallback() {
  const onCompleted = vi.fn(() => new Promise((resolve) => (onCompleted.release = resolve)));
  return onCompleted;
}

describeOnStores(
  "with no background",
  (newPlace) => {
    test("fetch answers first, and waitUntil lasts until the callback is settled", async () => {
      const onCompleted = heldCallback();
      const inbox = newFunction(newPlace(), { onCompleted });
      const platform = newPlatform();

      expect((await post(inbox, delivery("task"), platform)).status).toBe(200);
      expect(platform.promises).toHaveLength(1);
      await expect.poll(() => onCompleted).toHaveBeenCalled();
      onCompleted.release();
      await platform.finished();

      expect(await inbox.get("task")).toMatchObject({ state: "done", attempts: 1 });
    });

    test("a burst beyond concurrency is all run under waitUntil", async () => {
      const inbox = newFunction(newPlace(), { onCompleted() {}, concurrency: 2 });
      const platform = newPlatform();

      await Promise.all(Array.from({ length: 30 }, () => post(inbox, completedDelivery(), platform)));
      await platform.finished();

      expect((await inbox.stats()).counts).toMatchObject({ done: 30 });
    });

    test("a callback that throws does not reject waitUntil's promise", async () => {
      const inbox = newFunction(newPlace(), { onCompleted: () => Promise.reject(new Error("No.")) });
      const platform = newPlatform();

      await post(inbox, delivery("task"), platform);
      await platform.finished();

      expect(await inbox.get("task")).toMatchObject({ state: "pending", attempts: 1, lastError: "No." });
    });

    test.each([
      ["no waitUntil", undefined],
      ["a waitUntil that throws", { waitUntil: () => JSON.parse("{") }],
    ])("with %s, the delivery is acknowledged and is done after a tick", async (_, options) => {
      const onCompleted = vi.fn();
      const inbox = newFunction(newPlace(), { onCompleted });

      expect((await post(inbox, delivery("task"), options)).status).toBe(200);
      if (!options) expect(await inbox.get("task")).toMatchObject({ state: "pending", attempts: 0 });
      await inbox.tick();

      expect((await inbox.get("task")).state).toBe("done");
      expect(onCompleted).toHaveBeenCalledOnce();
    });

    test("a tick that ends does not cut a long callback that waitUntil is seeing through", async () => {
      vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"], shouldAdvanceTime: true });
      onTestFinished(() => vi.useRealTimers());
      const onCompleted = heldCallback();
      const inbox = newFunction(newPlace(), { onCompleted });
      const platform = newPlatform();
      await post(inbox, delivery("task"), platform);
      await expect.poll(() => onCompleted).toHaveBeenCalled();

      // Past the time for which a request takes new work.
      vi.advanceTimersByTime(25_000);
      await inbox.tick({ timeoutMs: 50 });
      onCompleted.release();
      await platform.finished();

      expect(await inbox.get("task")).toMatchObject({ state: "done", attempts: 1 });
    });

    test.each([
      ["the execution context's", (platform) => [{}, platform]],
      ["Netlify's", (platform) => [{ context: platform }]],
      [
        "Vercel's",
        (platform) => {
          vi.stubGlobal(Symbol.for("@vercel/request-context"), { get: () => platform });
          onTestFinished(() => vi.unstubAllGlobals());
          return [];
        },
      ],
    ])("the Hono adapter uses %s waitUntil", async (_, offer) => {
      const inbox = newFunction(newPlace(), { onCompleted() {} });
      const app = new Hono().route("/hooks", webhookHandler(inbox));
      const platform = newPlatform();
      const request = { method: "POST", body: JSON.stringify(delivery("task")) };

      expect((await app.request(`/hooks/${SECRET}`, request, ...offer(platform))).status).toBe(200);
      await platform.finished();

      expect((await inbox.get("task")).state).toBe("done");
    });
  },
  STORES,
);
