import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { newInbox, newPlace } from "../support/stores.ts";
import { serveDashboard } from "./mounts.ts";
import { arrive } from "./seed.ts";

const SAMPLE = /^querying_webhooks_(\w+(?:\{\w+="(?:[^"\\\p{Cc}]|\\["\\])*"\})?) (-?[\d.e+-]+)$/u;

/** Fails on a line that is not a sample or a comment, and on a repeated series. */
async function scrape(inbox) {
  const text = await (await (await serveDashboard(inbox)).get("/metrics")).text();
  const lines = text.split("\n").filter((line) => !/^# (HELP|TYPE) /.test(line));
  expect(lines.pop()).toBe("");
  for (const line of lines) expect(line).toMatch(SAMPLE);
  const samples = Object.fromEntries(lines.map((line) => SAMPLE.exec(line)).map(([, key, value]) => [key, +value]));
  expect(Object.keys(samples)).toHaveLength(lines.length);
  return samples;
}

test("the metrics show the backlog, the last webhook and the open tasks", async () => {
  const inbox = newInbox(newPlace());
  expect(await scrape(inbox)).toMatchObject({ oldest_pending_age_seconds: 0, last_webhook_timestamp_seconds: 0 });

  await inbox.track([{ idempotencyKey: "a" }, { idempotencyKey: "b" }]);
  const { receivedAt } = await arrive(inbox, "waiting", { credits: { creditsCharged: 0.5 } });
  const samples = await scrape(inbox);
  expect(samples).toMatchObject({
    'deliveries{state="pending"}': 1,
    'deliveries{state="dead"}': 0,
    open_tasks: 2,
    credits_charged_total: 0.5,
    last_webhook_timestamp_seconds: Date.parse(receivedAt) / 1000,
  });
  expect(samples.oldest_pending_age_seconds).toBeGreaterThan(0);
  expect(samples.oldest_pending_age_seconds).toBeLessThanOrEqual((Date.now() - Date.parse(receivedAt)) / 1000);
});

test("task types make few, short, escaped labels, and lose no credits", async () => {
  const inbox = newInbox(newPlace());
  const odd = ['a"} 1\nforged{x="\\', `${"x".repeat(90)}1`, `${"x".repeat(90)}2`, `${"y".repeat(63)}😀`, "other", null];
  const types = [...odd, ...Array.from({ length: 40 }, (_, index) => `TYPE_${index}`)];
  for (const [index, taskType] of types.entries())
    await arrive(inbox, `task-${index}`, { task: { taskType }, credits: { creditsCharged: 100 - index } });

  const samples = await scrape(inbox);
  const byType = Object.entries(samples).filter(([key]) => key.startsWith("task_type_credits"));
  expect(byType.length).toBeLessThanOrEqual(21);
  expect(byType.reduce((sum, [, credits]) => sum + credits, 0)).toBe(samples.credits_charged_total);
  expect(samples[`task_type_credits{task_type="${"x".repeat(64)}"}`]).toBe(99 + 98);
});

test("the docs name every metric, and their alerts use no other", async () => {
  const inbox = newInbox(newPlace());
  await arrive(inbox, "one");
  const names = new Set(Object.keys(await scrape(inbox)).map((key) => key.split("{")[0]));
  const docs = readFileSync(new URL("../../docs/dashboard.md", import.meta.url), "utf8");

  for (const name of names) expect(docs).toContain(`| \`${name}`);
  const used = [...docs.matchAll(/querying_webhooks_(\w+)/g)].map(([, name]) => name);
  expect(used.length).toBeGreaterThanOrEqual(3);
  expect(used.filter((name) => !names.has(name))).toEqual([]);
});
