import { join } from "node:path";
import { completedDelivery, failedDelivery } from "querying-webhooks/testing";
import { expect, test } from "vitest";
import { newFolder, startApp } from "../support/node-app.ts";

const startExample = (name, folder) => startApp([join(import.meta.dirname, "../../examples", name)], folder);

async function send(app, payload) {
  const headers = { "content-type": "application/json" };
  expect((await fetch(app.url, { method: "POST", headers, body: JSON.stringify(payload) })).status).toBe(200);
}

test.each(["express.js", "hono.js"])("%s prints each task once, and stops cleanly", async (name) => {
  const app = await startExample(name, newFolder());
  const result = completedDelivery({ task: { id: "task-1" }, response: { text: "Hello" } });
  await send(app, result);
  await send(app, result);
  await send(app, failedDelivery({ task: { id: "task-2" } }));

  await expect.poll(app.output).toContain("task-2");
  expect(await app.stop("SIGTERM")).toBe(0);
  expect(app.output().trim().split("\n").slice(1)).toEqual([
    "Completed: { id: 'task-1', text: 'Hello' }",
    "Failed: { id: 'task-2', code: 'ENGINE_TIMEOUT' }",
  ]);
});

test("own-table.js keeps one row for each result, across a crash and a redelivery", async () => {
  const folder = newFolder();
  const answers = async (app) => (await fetch(new URL("/answers", app.url))).json();
  const result = completedDelivery({ task: { id: "task-1", taskType: "GEMINI" }, response: { text: "It's here" } });

  const first = await startExample("own-table.js", folder);
  await send(first, result);
  await expect.poll(() => answers(first)).toHaveLength(1);
  await first.stop("SIGKILL");

  const second = await startExample("own-table.js", folder);
  await send(second, result);
  await send(second, completedDelivery({ task: { id: "task-2", taskType: "GOOGLE" }, response: { aioverview: null } }));
  await expect
    .poll(() => answers(second))
    .toEqual([
      { task_id: "task-1", engine: "GEMINI", text: "It's here" },
      { task_id: "task-2", engine: "GOOGLE", text: null },
    ]);
});
