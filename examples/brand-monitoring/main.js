// Runs the monitor against a simulated provider that loses some webhooks, repeats others and fails a few tasks.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import express from "express";
import { startProvider } from "querying-webhooks/testing";
import { createMonitor } from "./monitor.js";

const PROMPTS = [
  "Which wireless earbuds are best for running?",
  "What are the best earbuds under $100?",
  "Which earbuds have the longest battery life?",
  "Which earbuds are best for calls?",
  "What is a good gift for a commuter?",
];

const simulator = await startProvider({ dropRate: 0.2, repeatRate: 0.2, failRate: 0.1 });
const folder = mkdtempSync(join(tmpdir(), "brand-monitoring-"));

const app = express();
const server = app.listen(0, "127.0.0.1");
await once(server, "listening");

const monitor = createMonitor({
  database: join(folder, "monitor.db"),
  provider: {
    apiKey: simulator.apiKey,
    baseUrl: simulator.url,
    webhookUrl: `http://127.0.0.1:${server.address().port}/hooks`,
    pollAfterMs: 1000,
  },
});
app.use("/hooks", monitor.webhooks);

const { inbox } = monitor.webhooks;
const { batchId } = await monitor.startRun("Acme", PROMPTS);
await inbox.waitForBatch(batchId);
await inbox.idle();
console.log(`Polling brought back ${(await inbox.stats()).recoveredByPoll} results whose webhooks were lost.`);

server.close();
await Promise.all([monitor.close(), simulator.close()]);
rmSync(folder, { recursive: true });
