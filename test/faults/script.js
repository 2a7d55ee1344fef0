// A script that uses an inbox and then ends, in the way that its argument names.
import { setTimeout } from "node:timers/promises";
import { createInbox } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { databaseFromEnv } from "../support/database-from-env.js";

const open = (options) => createInbox({ database: databaseFromEnv(), secret: false, ...options });
const post = (inbox) =>
  inbox.fetch(new Request("http://localhost", { method: "POST", body: JSON.stringify(completedDelivery()) }));

async function slowCallback() {
  await setTimeout(300);
  console.log("ran");
}

async function underLoad() {
  const inbox = open({ onCompleted() {} });
  await inbox.stats();
  const forever = async (work) => {
    for (;;) await work();
  };
  for (let count = 0; count < 50; count++) void forever(() => post(inbox));
  for (let count = 0; count < 5; count++) void forever(() => inbox.list({ search: "earbuds" }));
  await setTimeout(150);
}

const SCRIPTS = {
  unused: () => open({ onCompleted() {} }),
  unclosed: () => post(open({ onCompleted: slowCallback })),
  async closed() {
    const inbox = open({ onCompleted: slowCallback });
    await post(inbox);
    await inbox.close();
    console.log("closed");
  },
  retrying: () => post(open({ onCompleted: () => Promise.reject(new Error("No.")), retry: { backoffMs: () => 1e6 } })),
  async hung() {
    const inbox = open({ onCompleted: () => new Promise(() => {}) });
    await post(inbox);
    await inbox.close({ timeoutMs: 50 });
  },
  async worker() {
    const inbox = open({ onCompleted: () => void inbox.close() });
    await inbox.ready();
    console.log("ready");
    await inbox.work();
    console.log("closed");
  },
  exit: () => underLoad().then(() => process.exit(7)),
  uncaught: () => underLoad().then(() => Promise.reject(new Error("Nobody catches this."))),
  async unprivileged() {
    // Permissions mean nothing to root.
    if (process.getuid() === 0) process.setuid("nobody");
    await open({ background: false }).ready();
  },
};

await SCRIPTS[process.argv[2]]();
