import { readFileSync } from "node:fs";
import { completedDelivery, deliver } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { newInbox, newPlace } from "../support/stores.ts";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const reference = read("docs/reference.md");
const undocumented = (names) => names.filter((name) => !new RegExp(`[\`.]${name}[\`(.]`).test(reference));

test("the reference names every export and option", () => {
  const lists = read("packages/core/src/index.ts").match(/\{.*?\}/gs);
  const exports = lists.join().match(/\b(?!type\b)\w+/g);
  const options = read("packages/core/src/inbox/options.ts").match(/(?<=^ {2})\w+(?=\??:)/gm);
  expect(undocumented([...exports, ...options])).toEqual([]);
});

test("the reference names every method and state, and every field that the inbox gives", async () => {
  const runs = [];
  const inbox = newInbox(newPlace(), { onCompleted: (_, run) => runs.push(run) });
  const { batchId } = await inbox.track([{ taskId: "task-1" }]);
  const delivery = await deliver(inbox, completedDelivery({ task: { id: "task-1" } }));
  const stats = await inbox.stats();
  const { items } = await inbox.tasks({ batchId });

  const objects = [inbox, runs[0], delivery, stats, stats.counts, await inbox.batch(batchId), items[0]];
  expect(undocumented(objects.flatMap(Object.keys))).toEqual([]);
});
