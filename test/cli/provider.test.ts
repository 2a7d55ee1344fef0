import { expect, test } from "vitest";
import { describeOnStores, newInbox, newPlace } from "../support/stores.ts";
import { answering, at, failure, json, output, serve, start } from "./command.ts";

const apiKey = "key-0123456789";
const env = { QUERYING_API_KEY: apiKey };
const task = { taskType: "CHATGPT", payload: { prompt: "Which kettle?" } };

describeOnStores(
  "simulate, reconcile and batch",
  (newPlace) => {
    test("recover a dropped result from the app's own provider, and submit nothing", async () => {
      const simulator = start(["simulate", "--port", "0", "--task-ms", "0", "--drop-rate", "1", "--json"]);
      await expect.poll(() => simulator.stdout).toContain("\n");
      const { url: baseUrl } = JSON.parse(simulator.stdout);
      const place = newPlace();
      const webhookUrl = await answering(404);
      const app = newInbox(place, { background: false, provider: { apiKey, baseUrl, webhookUrl } });
      await app.submit([task], { batchId: "monday" });
      await app.tick();
      await app.submit([task], { batchId: "tuesday" });

      expect(await json(["reconcile", ...at(place)], { env })).toEqual({ polled: 1, recovered: 1, failed: 0 });
      expect(await app.stats()).toMatchObject({ counts: { pending: 1 }, unsentTasks: 1 });
      expect(await output(["batch", ...at(place)])).toMatch(/^tuesday +open .* 0\/1 .*\nmonday /m);
      expect(await output(["batch", "monday", ...at(place)])).toContain("waiting for its callback");
      expect(await json(["batch", "monday", ...at(place)])).toEqual(await app.batch("monday"));

      simulator.child.kill("SIGINT");
      expect(await simulator.ended).toMatchObject({ code: 0, stderr: expect.stringContaining("1 task, 1 poll") });
    });
  },
  ["SQLite", "Postgres"],
);

test("reconcile sends the key to --base-url, and never prints it", async () => {
  const place = newPlace();
  await newInbox(place).track([{ taskId: "awaited" }]);
  const keys = [];
  const baseUrl = await serve(({ headers }, response) => {
    keys.push(headers.authorization);
    response.writeHead(401).end(JSON.stringify({ error: { code: "UNAUTHORIZED", message: `Bad key ${apiKey}` } }));
  });

  expect(await failure(["reconcile", "--base-url", baseUrl, ...at(place)])).toContain("QUERYING_API_KEY");
  const refused = await failure(["reconcile", "--base-url", baseUrl, ...at(place)], { env });
  expect(keys).toEqual([`Bearer ${apiKey}`]);
  expect(refused).toContain("Bad key [redacted]");
});

test("reconcile has no default provider", async () => {
  const place = newPlace();
  await newInbox(place).ready();
  expect(await failure(["reconcile", ...at(place)], { env })).toContain("--base-url");
});
