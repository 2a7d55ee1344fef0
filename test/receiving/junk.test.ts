import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, post, recordingLogger } from "../support/stores.ts";

describeOnStores(
  "bodies that are not deliveries",
  (newPlace) => {
    test("are kept up to a cap, which takes the oldest of them and nothing else", async () => {
      const logger = recordingLogger();
      const inbox = newInbox(newPlace(), { logger });
      await post(inbox, completedDelivery({ task: { id: "result" } }));
      await post(inbox, "oldest");
      await Promise.all(Array.from({ length: 1020 }, () => post(inbox, "junk")));
      await post(inbox, "newest");

      expect((await inbox.stats()).counts).toMatchObject({ invalid: 1000, pending: 1 });
      expect((await inbox.list({ search: "oldest" })).items).toEqual([]);
      expect((await inbox.list({ search: "newest" })).items).toHaveLength(1);
      expect(logger.lines).toHaveLength(1);
    });
  },
  ["SQLite", "Postgres"],
);
