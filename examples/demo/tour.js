// Plays the provider against app.js, on loopback, and tells what happens to each delivery.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { createInbox } from "querying-webhooks";
import { completedDelivery, failedDelivery, startProvider } from "querying-webhooks/testing";

const scene = (title) => console.log(`\n${title}`);
const say = (who, text) => console.log(`  ${who.padEnd(9)} ${text}`);
const result = (id) => completedDelivery({ task: { id }, response: { text: "Acme makes the best earbuds." } });

export async function tour(settings) {
  const provider = await startProvider({ dropRate: 1, respond: () => ({ text: "Acme, then Globex." }) });
  // With no callbacks, this inbox runs nothing. It is how the tour sees what the app has stored.
  const inbox = createInbox(settings);
  let app = await startApp(settings, provider);

  async function show(taskId, state = "done") {
    let delivery = await inbox.get(taskId);
    for (; delivery.state !== state; delivery = await inbox.get(taskId)) await setTimeout(20);
    const { attempts, redeliveries, source } = delivery;
    say("inbox", `${taskId} is ${state} (attempts: ${attempts}, redeliveries: ${redeliveries}, came by ${source})`);
  }

  scene("1. A result is stored, acknowledged, and then handed to the callback.");
  const first = result("first");
  await app.post(first);
  await app.relay();
  await show("first");

  scene("2. The provider sends it again. Nothing runs twice.");
  await app.post(first);
  await show("first");

  scene("3. A task that the provider could not finish goes to onFailed.");
  await app.post(failedDelivery({ task: { id: "unlucky" } }));
  await app.relay();
  await show("unlucky");

  scene("4. A callback throws, and is retried.");
  await app.post(result("flaky"));
  await app.relay(2);
  await show("flaky");

  scene("5. The app is killed with work waiting. The interrupted callback runs again when its 10 s lease ends.");
  await app.post(result("slow"));
  await app.relay();
  await app.post(result("waiting"));
  await show("waiting", "pending");
  await app.kill();
  say("app", "is killed with SIGKILL, and started again");
  app = await startApp(settings, provider);
  await app.relay(2);
  await show("waiting");
  await show("slow");

  scene("6. A webhook never comes. Polling brings the result back.");
  const task = { taskType: "CHATGPT", payload: { prompt: "Who makes the best earbuds?" }, context: { name: "lost" } };
  await app.submit(task);
  say("provider", "finishes the task that the app submitted, and drops its webhook");
  await app.relay();
  await show(provider.tasks[0].id);

  // That result settled its batch, and the app has yet to take the notice of it.
  let { counts } = await inbox.stats();
  for (; counts.pending + counts.running > 0; { counts } = await inbox.stats()) await setTimeout(20);
  scene(`In the end: ${counts.done} done, ${counts.pending + counts.running} waiting, ${counts.dead} dead.`);
  await app.kill();
  await Promise.all([inbox.close(), provider.close()]);
}

async function startApp({ database, secret }, provider) {
  const child = spawn(process.execPath, [join(import.meta.dirname, "app.js")], {
    env: {
      ...process.env,
      QUERYING_WEBHOOKS_DB: database,
      QUERYING_WEBHOOKS_SECRET: secret,
      PROVIDER_URL: provider.url,
    },
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => child.kill());

  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function nextLine() {
    const { done, value } = await lines.next();
    if (done) throw new Error("The demo's app has stopped.");
    return value;
  }
  const url = await nextLine();
  const postJson = (to, value) =>
    fetch(to, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(value) });

  return {
    async post(payload) {
      const { status } = await postJson(url, payload);
      say("provider", `posts ${payload.task.id} (${payload.task.status}), and gets ${status}`);
    },
    submit: (task) => postJson(new URL("/tasks", url), task),
    /** Prints the next lines that the app's callbacks write. */
    async relay(count = 1) {
      for (let line = 0; line < count; line++) say("app", await nextLine());
    },
    async kill() {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}
