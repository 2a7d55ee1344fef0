import { completedDelivery } from "querying-webhooks/testing";
import { expect } from "vitest";
import { describeOnStores, post } from "../support/stores.ts";

/** For a suite that a pooler could not affect. */
export const describeOnDialects = (title, suite) => describeOnStores(title, suite, ["SQLite", "Postgres"]);

/** Something for a callback to wait on until the test lets it through. */
export function newGate() {
  const gate = {};
  gate.opened = new Promise((resolve) => {
    gate.open = resolve;
  });
  return gate;
}

/** Posts a result for each id, in order. */
export async function postTasks(inbox, ...ids) {
  for (const id of ids) expect((await post(inbox, completedDelivery({ task: { id } }))).status).toBe(200);
}

/** The counts of the states that have any deliveries. */
export async function countsOf(inbox) {
  return Object.fromEntries(Object.entries((await inbox.stats()).counts).filter(([, count]) => count > 0));
}
