import { setTimeout } from "node:timers/promises";
import { createInbox } from "querying-webhooks";
import { completedDelivery } from "querying-webhooks/testing";
import { createResults, spawnHost } from "./hosts.ts";

const SECRET = "qwh_the-secret-of-the-kill-ledger";
const SENDERS = 6;
const MAX_LIFE_MS = 400;
const KILLS_PER_PAUSE = 20;
const PAUSES_PER_LONG_PAUSE = 6;
/** Past a lease, so that another host takes over work which the paused one then tries to settle. */
const LONG_PAUSE_MS = 13_000;
const SETTLE_TIMEOUT_MS = 90_000;

/** Gives whole numbers below a limit. The seed fixes the choices; the machine's timing still varies. */
function seeded(seed) {
  let state = seed >>> 0;
  return (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/**
 * Kills hosts at random while senders record each 200, lets the survivors finish, and compares the record with the rows
 * that `run.write` left. `afterKill` is told the count so far. In the result, every list in `faults` should be empty.
 */
export async function runLedger({ place, hostCount, kills, seed, afterKill = () => {} }) {
  const table = await createResults(place);
  const start = () => spawnHost(place, { secret: SECRET, table });
  const hosts = Array.from({ length: hostCount }, start);
  const tally = { kills: 0, pauses: 0, longPauses: 0, refused: 0, unanswered: 0 };
  /** For each task, the number of the first send that got a 200. */
  const acknowledged = new Map();
  const crashes = [];
  let killsBegun = 0;
  let isSending = true;

  async function pause(host, random) {
    const isLong = ++tally.pauses % PAUSES_PER_LONG_PAUSE === 2;
    if (isLong) tally.longPauses++;
    host.signal("SIGSTOP");
    await setTimeout(isLong ? LONG_PAUSE_MS : random(1500));
    host.signal("SIGCONT");
    await setTimeout(MAX_LIFE_MS);
  }

  async function killRepeatedly(slot, random) {
    while (killsBegun < kills) {
      const host = hosts[slot];
      const turn = ++killsBegun;
      // Most kills wait until the host is at work. The rest may catch it opening the store.
      await host.listening;
      if (random(5) > 0) await until(() => host.told("run").length > 0, 2000);
      await setTimeout(random(MAX_LIFE_MS));
      if (turn % KILLS_PER_PAUSE === KILLS_PER_PAUSE / 2) await pause(host, random);
      const ending = await host.kill();
      if (ending.signal !== "SIGKILL") crashes.push(ending);
      hosts[slot] = start();
      await afterKill(++tally.kills);
    }
  }

  /** Like the provider, it sends a delivery until it gets a 200. One time in ten, it carries on after that. */
  async function send(sender, random) {
    for (let count = 0; isSending; count++) {
      const task = { id: `task-${sender}-${count}`, idempotencyKey: `key-${sender}-${count}` };
      const response = { text: "x".repeat(random(30_000)), waitMs: random(40) };
      for (let note = 1; isSending && (!acknowledged.has(task.id) || random(10) === 0); note++) {
        await setTimeout(random(30));
        const host = hosts[random(hostCount)];
        if (!host.origin) continue;
        const answer = await host.post(completedDelivery({ task, response: { ...response, note } })).catch(() => {});
        if (answer?.status !== 200) tally[answer ? "refused" : "unanswered"]++;
        else if (!acknowledged.has(task.id)) acknowledged.set(task.id, note);
      }
    }
  }

  try {
    const senders = Array.from({ length: SENDERS }, (_, sender) => send(sender, seeded(seed * 31 + sender)));
    await Promise.all(hosts.map((_, slot) => killRepeatedly(slot, seeded(seed * 37 + slot))));
    isSending = false;
    await Promise.all(senders);
    const { faults, ...found } = await audit(place, table, acknowledged);
    return { ...tally, acknowledged: acknowledged.size, ...found, faults: { ...faults, crashes } };
  } finally {
    isSending = false;
    killsBegun = kills;
    await Promise.all(hosts.map((host) => host.kill()));
  }
}

async function audit(place, table, acknowledged) {
  const inbox = createInbox({ database: place.database, secret: SECRET, background: false });
  const deliveries = [];
  try {
    const isSettled = ({ counts }) => counts.pending + counts.running === 0;
    await until(async () => isSettled(await inbox.stats()), SETTLE_TIMEOUT_MS, 250);
    let cursor;
    do {
      const page = await inbox.list({ limit: 500, cursor });
      deliveries.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor);
  } finally {
    await inbox.close();
  }

  const rows = await place.query(`SELECT task_id, count(*) AS copies, min(note) AS note FROM ${table} GROUP BY 1`);
  const notes = new Map(rows.map((row) => [row.task_id, row.note]));
  const integrity = place.kind === "sqlite" ? await place.query("PRAGMA integrity_check") : [];
  return {
    stored: deliveries.length,
    interrupted: deliveries.filter(({ attempts }) => attempts > 1).length,
    mostAttempts: deliveries.reduce((most, { attempts }) => Math.max(most, attempts), 0),
    faults: {
      // A row from a later send than the acknowledged one is a loss too, which a redelivery happened to mend.
      lost: [...acknowledged].filter(([taskId, note]) => !(notes.get(taskId) <= note)).map(([taskId]) => taskId),
      repeated: rows.filter(({ copies }) => copies > 1).map((row) => row.task_id),
      unfinished: deliveries.filter(({ state }) => state !== "done").map(({ taskId, state }) => `${taskId}: ${state}`),
      corruption: integrity.map((row) => row.integrity_check).filter((line) => line !== "ok"),
    },
  };
}

async function until(condition, timeoutMs, intervalMs = 10) {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition()) && performance.now() < deadline) await setTimeout(intervalMs);
}
