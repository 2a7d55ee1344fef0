import { completedDelivery } from "querying-webhooks/testing";
import { expect } from "vitest";
import { startApp } from "../support/node-app.ts";
import { SECRET } from "../support/stores.ts";
import { newDatabase, postgresUrl, test } from "./kit.ts";

const EXAMPLE = "examples/receivers-and-workers";

test.skipIf(!postgresUrl)(
  "the example's workers run what its receivers store, once",
  async ({ place, open, newHost, newClient }) => {
    const env = { DATABASE_URL: await newDatabase(place), QUERYING_WEBHOOKS_SECRET: SECRET };
    const receivers = await Promise.all([1, 2].map(() => startApp([`${EXAMPLE}/receiver.js`], ".", env)));
    const ids = Array.from({ length: 30 }, (_, n) => `task-${n}`);
    const sendToEach = async (id) => {
      const body = JSON.stringify(completedDelivery({ task: { id } }));
      const replies = await Promise.all(receivers.map(({ url }) => fetch(url, { method: "POST", body })));
      expect(replies.map(({ status }) => status)).toEqual([200, 200]);
    };
    const observer = open({ connectionString: env.DATABASE_URL });
    const counts = async () => (await observer.stats()).counts;

    await Promise.all(ids.slice(0, 20).map(sendToEach));
    expect(await counts()).toMatchObject({ pending: 20, done: 0 });
    const workers = [1, 2].map(() => newHost(env, `${EXAMPLE}/worker.js`));
    await expect.poll(() => workers.map(({ output }) => output)).toEqual(["Working.\n", "Working.\n"]);
    await Promise.all(ids.slice(20).map(sendToEach));
    await expect.poll(counts).toMatchObject({ done: 30 });

    const { rows } = await (await newClient(env.DATABASE_URL)).query("SELECT task_id FROM answers");
    expect(rows.map((row) => row.task_id).sort()).toEqual(ids.sort());
    for (const receiver of receivers) expect(await receiver.stop("SIGTERM")).toBe(0);
    for (const { child, exited } of workers) {
      child.kill("SIGTERM");
      expect(await exited).toEqual([0, null]);
    }
  },
);
