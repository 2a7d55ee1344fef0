// A brand-monitoring app with its dashboard, on loopback. The simulator keeps results coming, with a bad day's faults.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import express from "express";
import { PermanentError } from "querying-webhooks";
import { dashboardHandler, webhookHandler } from "querying-webhooks/express";
import { completedDelivery, startProvider } from "querying-webhooks/testing";

const ENGINES = ["CHATGPT", "PERPLEXITY", "GEMINI", "COPILOT", "GOOGLE"];
const PROMPTS = {
  acme: ["Which wireless earbuds should I buy?", "Best headphones for running", "Quietest headset for an open office"],
  borealis: ["Warmest winter jacket under $300", "Welches Zelt eignet sich für Island?", "軽い登山靴のおすすめは?"],
  cobalt: ["Best CRM for a team of five", "Simplest invoicing tool for freelancers", "Quel logiciel de paie choisir ?"],
};
const RUN_EVERY_MS = 15_000;

export async function live(settings) {
  const faults = { failRate: 0.08, dropRate: 0.12, repeatRate: 0.1, delayRate: 0.1, delayMs: 8000 };
  const provider = await startProvider({ taskMs: 3000, concurrencyLimit: 6, ...faults });

  const app = express();
  const server = app.listen(process.env.PORT ?? 0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;

  const webhooks = webhookHandler({
    ...settings,
    provider: { apiKey: provider.apiKey, baseUrl: provider.url, webhookUrl: `${origin}/hooks`, pollAfterMs: 6000 },
    retry: { maxAttempts: 3, backoffMs: (attempt) => attempt * 2000 },
    logger: { warn() {}, error() {} },
    onCompleted: fallibleCallback(),
  });
  const password = randomBytes(9).toString("base64url");
  app.use("/hooks", webhooks);
  app.use("/admin", dashboardHandler(webhooks.inbox, { password }));

  await postOddities(await webhooks.inbox.url(`${origin}/hooks`));
  console.log(`Dashboard: ${origin}/admin\nPassword:  ${password} (with any user name)\nPress Ctrl+C to stop.`);

  const customers = Object.keys(PROMPTS);
  for (let run = 1; ; run++) {
    const customer = customers[run % customers.length];
    await webhooks.inbox.submit(tasksFor(customer), { batchId: `${customer}:run-${run}`, context: { customer } });
    await setTimeout(RUN_EVERY_MS);
  }
}

function tasksFor(customer) {
  // The simulator does not serve Antarctica, so that task is rejected.
  const country = () => (Math.random() < 0.03 ? "AQ" : "US");
  return PROMPTS[customer].flatMap((prompt) =>
    ENGINES.map((taskType) => ({ taskType, payload: { prompt, country: country() }, context: { customer, prompt } })),
  );
}

/** Slow, and now and then it throws. What it gave up on works the second time, so that a replay has something to show. */
function fallibleCallback() {
  const givenUp = new Set();
  return async ({ task, response }, { signal }) => {
    await setTimeout(200 + Math.random() * 1200, undefined, { signal });
    if (givenUp.has(task.id)) return;
    if (response.aioverview === null) {
      givenUp.add(task.id);
      throw new PermanentError("Cannot score the answer: Google showed no AI overview.");
    }
    if (Math.random() < 0.15) throw new Error("The summary service answered 503.");
  };
}

/** What a simulated batch never brings: a duplicate, an unknown status and a body that is no delivery. */
async function postOddities(url) {
  const task = { idempotencyKey: "acme:earbuds:weekly" };
  const payloads = [
    completedDelivery({ task }),
    completedDelivery({ task }),
    completedDelivery({ task: { taskType: "GOOGLE" }, response: { aioverview: null } }),
    completedDelivery({ task: { status: "EXPIRED" } }),
    { ping: true },
  ];
  for (const payload of payloads) await fetch(url, { method: "POST", body: JSON.stringify(payload) });
}
