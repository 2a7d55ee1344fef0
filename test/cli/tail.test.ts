import { PermanentError } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { describeOnStores, newInbox, post } from "../support/stores.ts";
import { at, parseLines, start } from "./command.ts";

describeOnStores(
  "tail",
  (newPlace) => {
    test("sees arrivals, and the endings of old deliveries, once each, until Ctrl-C", async () => {
      const place = newPlace();
      let release = () => {};
      const released = new Promise((resolve) => {
        release = resolve;
      });
      let failing = "was-dead";
      const inbox = newInbox(place, {
        async onCompleted({ task }) {
          if (task.id === "slow") await released;
          if (task.id === failing) throw new PermanentError("No such customer");
        },
      });
      const send = (id) => post(inbox, completedDelivery({ task: { id } }));
      for (const id of ["slow", "was-dead", "was-done"]) await send(id);
      // More than a page of them, so that the three above are out of plain sight.
      await Promise.all(Array.from({ length: 600 }, (_, index) => send(`history-${index}`)));
      await expect.poll(async () => (await inbox.stats()).counts).toMatchObject({ done: 601, dead: 1, running: 1 });

      const tail = start(["tail", "--json", ...at(place)]);
      await expect.poll(() => tail.stderr).toContain("Following");
      failing = "new";
      await send("new");
      await inbox.replay("was-dead");
      await inbox.replay("was-done");
      release();

      const endings = () =>
        parseLines(tail.stdout)
          .filter(({ finishedAt }) => finishedAt)
          .map(({ taskId, state }) => `${taskId} ${state}`)
          .sort();
      const expected = ["new dead", "slow done", "was-dead done", "was-done done"];
      await expect.poll(endings).toEqual(expected);
      await inbox.discard("new");
      await expect.poll(endings).toEqual([...expected, "new discarded"].sort());

      tail.child.kill("SIGINT");
      expect(await tail.ended).toMatchObject({ code: 0, stderr: "Following deliveries. Press Ctrl-C to stop.\n" });
    });
  },
  ["SQLite", "Postgres"],
);
