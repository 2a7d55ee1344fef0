import { completedDelivery, deliver, startProvider } from "querying-webhooks/testing";
import { expect, onTestFinished, test } from "vitest";
import { describeOnStores, newInbox } from "../support/stores.ts";
import { serveDashboard } from "./mounts.ts";
import { arrive, CAUSE, flakyInbox } from "./seed.ts";

const taskIds = ({ items }) => items.map((item) => item.taskId);

describeOnStores(
  "the dashboard's API",
  (newPlace) => {
    test("reports, filters, pages and shows deliveries", async () => {
      const { inbox } = flakyInbox(newPlace());
      const bad = await arrive(inbox, "bad", { response: { text: "Kumquats" } });
      await arrive(inbox, "one", { task: { taskType: "GEMINI" } });
      await arrive(inbox, "two");
      const { read } = await serveDashboard(inbox);

      const { stats, activity } = await read("overview&range=7d");
      expect(stats.counts).toMatchObject({ done: 2, dead: 1 });
      expect(activity).toHaveLength(28);
      expect(activity.reduce((sum, { received }) => sum + received, 0)).toBe(3);

      expect(taskIds(await read("deliveries&search=kumquat&state=dead"))).toEqual(["bad"]);
      expect(taskIds(await read("deliveries&taskType=GEMINI"))).toEqual(["one"]);
      const first = await read("deliveries&limit=2");
      expect(taskIds(first)).toEqual(["two", "one"]);
      expect(taskIds(await read(`deliveries&cursor=${first.nextCursor}`))).toEqual(["bad"]);
      expect(await read(`delivery&id=${bad.id}`)).toMatchObject({
        payload: { response: { text: "Kumquats" } },
        errors: [{ message: CAUSE }, { message: CAUSE }],
      });
    });

    test("shows batches and their members", async () => {
      const { inbox } = flakyInbox(newPlace());
      const batchId = "acme/2027?a=1&b";
      await inbox.track([{ idempotencyKey: "key-one" }, { idempotencyKey: "key-two" }], { batchId });
      await arrive(inbox, "one");
      const { read } = await serveDashboard(inbox);

      expect((await read("batches")).items).toMatchObject([{ id: batchId }]);
      expect(await read(`batch&id=${encodeURIComponent(batchId)}`)).toMatchObject({ open: 1, completed: 1 });
      expect((await read(`tasks&state=open&batchId=${encodeURIComponent(batchId)}`)).items).toMatchObject([
        { idempotencyKey: "key-two", waitingFor: "result" },
      ]);
    });

    test("replays and discards by ids or by filter", async () => {
      const { inbox, mend } = flakyInbox(newPlace());
      const first = await arrive(inbox, "bad-1");
      const second = await arrive(inbox, "bad-2");
      await arrive(inbox, "bad-3", { response: { text: "Kumquats" } });
      await arrive(inbox, "bad-4");
      const { change } = await serveDashboard(inbox);
      mend();

      expect(await (await change(`replay&ids=${first.id},${second.id}`)).json()).toEqual({ count: 2 });
      expect(await (await change("discard&state=dead&search=kumquats")).json()).toEqual({ count: 1 });
      await inbox.idle();
      expect((await inbox.list()).items.map(({ state }) => state)).toEqual(["dead", "discarded", "done", "done"]);
    });

    test("names the cause of bad input", async () => {
      const { get, change } = await serveDashboard(newInbox(newPlace()));
      for (const [send, query, status, cause] of [
        [get, "?api=constructor", 400, /api must be one of: overview/],
        [get, "?asset=__proto__", 400, /asset must be one of/],
        [get, "?api=overview&range=1y", 400, /range must be one of/],
        [get, "?api=deliveries&state=gone", 400, /state must be one of/],
        [get, "?api=deliveries&stat=dead", 400, /stat is not known/],
        [get, "?api=deliveries&cursor=x", 400, /cursor must be/],
        [get, "?api=deliveries&since=Tuesday", 400, /since must be/],
        [get, "?api=deliveries&limit=501", 400, /limit must be a whole number from 1 to 500/],
        [get, "?api=delivery", 400, /id must be/],
        [get, "?api=delivery&id=1e99", 400, /id must be a whole number/],
        [get, "?api=tasks", 400, /batchId must be/],
        [get, "?api=delivery&id=9007199254740991", 404, /no such delivery/],
        [get, "?api=batch&id=%00%ff", 404, /no such batch/],
        [change, "discard", 400, /ids, or a filter/],
        [change, "discard&ids=", 400, /ids must be/],
        [change, "discard&ids=1&state=dead", 400, /state is not known/],
        [change, "replay&state=running", 400, /state must be one of/],
      ]) {
        const response = await send(query);
        expect([query, response.status, (await response.json()).error]).toEqual([
          query,
          status,
          expect.stringMatching(cause),
        ]);
      }
    });

    test("never shows the stored secret or the API key, even as its first use of the store", async () => {
      const provider = await startProvider();
      onTestFinished(() => provider.close());
      const place = newPlace();
      const app = newInbox(place, { secret: undefined, onCompleted() {} });
      const secret = (await app.url("https://example.com")).split("/").at(-1);
      const echo = `${secret} ${provider.apiKey}`;
      const payload = completedDelivery({ task: { id: echo, taskType: echo }, response: { [echo]: echo } });
      const { id } = await deliver(app, payload, { context: echo });

      for (const path of [`?api=delivery&id=${id}`, "?api=deliveries", "?api=overview", "/metrics"]) {
        const { apiKey, baseUrl } = provider;
        const inbox = newInbox(place, { secret: undefined, background: false, provider: { apiKey, baseUrl } });
        const text = await (await (await serveDashboard(inbox)).get(path)).text();
        expect(text).toContain("[redacted] [redacted]");
        expect(text).not.toMatch(new RegExp(`qwh_|${apiKey}`));
      }
    });

    test("answers 503 with the cause when the store is gone, and still serves the page", async () => {
      const inbox = newInbox(newPlace());
      const { get } = await serveDashboard(inbox);
      await inbox.ready();
      await inbox.close();

      for (const path of ["?api=overview", "/metrics"]) {
        const response = await get(path);
        expect([response.status, (await response.json()).error]).toEqual([503, expect.stringMatching(/closed/)]);
      }
      expect((await get("")).status).toBe(200);
    });
  },
  ["SQLite", "Postgres"],
);
