import { HOUR, KEY_WINDOW_MS, MAX_ATTEMPTS } from "./clocked-store.ts";

export const LEASE_MS = 10_000;
export const RETENTION = { payloadMs: 24 * HOUR, recordMs: 30 * 24 * HOUR };

/** The documented rules for deliveries, as plainly as they can be put: a list in memory, with no SQL and no index. */
export class Model {
  deliveries = [];
  writes = [];

  constructor(clock) {
    this.clock = clock;
  }

  byId(id) {
    return this.deliveries.find((delivery) => delivery.id === id);
  }

  /** `id` is the one that the store gave it, if it is new. */
  admit({ task }, id) {
    const { now } = this.clock;
    const first = this.deliveries.find((other) => other.taskId === task.id && other.status === task.status);
    if (first) {
      first.redeliveries++;
      return { id: first.id, outcome: "redelivery" };
    }
    const key = task.idempotencyKey || null;
    const createdAt = task.createdAt ? Date.parse(task.createdAt) : now;
    const isHeld = this.deliveries.some(
      (other) =>
        other.holds !== null &&
        other.holds === key &&
        other.taskId !== task.id &&
        Math.abs(other.createdAt - createdAt) <= KEY_WINDOW_MS,
    );
    const state = task.status === "QUEUED" ? "invalid" : isHeld ? "duplicate" : "pending";
    const holds = state === "pending" && task.status === "COMPLETED" ? key : null;
    this.deliveries.push({
      id,
      taskId: task.id,
      status: task.status,
      createdAt,
      holds,
      redeliveries: 0,
      hasPayload: true,
      ...fresh(now),
      state,
    });
    return { id, outcome: state === "pending" ? "stored" : state };
  }

  /** Returns whether the token was still good. */
  settle({ id, token, outcome }) {
    const delivery = this.byId(id);
    if (delivery?.token !== token) return false;
    delivery.token = null;
    if (outcome.kind === "done") {
      this.writes.push(...outcome.writes.map(({ params }) => params[0]));
      this.#move(delivery, "done");
    } else if (outcome.kind === "released") {
      delivery.attempts--;
      this.#move(delivery, "pending");
    } else {
      this.#move(delivery, outcome.retryInMs === null ? "dead" : "pending", outcome.retryInMs ?? 0);
    }
    return true;
  }

  expireLeases() {
    for (const delivery of this.#due("running")) {
      const isOutOfAttempts = delivery.attempts >= MAX_ATTEMPTS;
      this.#move(delivery, isOutOfAttempts && delivery.isAlone ? "dead" : "pending");
      delivery.isAlone ||= ++delivery.interruptions >= 2 || isOutOfAttempts;
    }
  }

  /** Which deliveries a claim may take, and how many of them it must. */
  claimable(slots, isIdle) {
    const due = this.#due("pending");
    const alone = due.filter((delivery) => delivery.isAlone);
    const ids = (alone.length > 0 ? alone : due).map(({ id }) => id);
    return { ids, count: Math.min(ids.length, alone.length > 0 ? Number(isIdle) : slots) };
  }

  claim({ id, token }) {
    const delivery = this.byId(id);
    delivery.token = token;
    this.#move(delivery, "running", LEASE_MS);
    return { attempt: ++delivery.attempts, alone: delivery.isAlone };
  }

  renew({ id, token }) {
    const delivery = this.byId(id);
    if (delivery?.token === token && delivery.state === "running") this.#move(delivery, "running", LEASE_MS);
  }

  replay(delivery) {
    if (!["dead", "done", "duplicate"].includes(delivery.state) || !delivery.hasPayload) return 0;
    Object.assign(delivery, fresh(this.clock.now));
    return 1;
  }

  discard(delivery) {
    if (!["pending", "dead", "duplicate", "invalid"].includes(delivery.state)) return 0;
    delivery.token = null;
    this.#move(delivery, "discarded");
    return 1;
  }

  prune() {
    const endedBefore = (delivery, ageMs) =>
      ["done", "discarded"].includes(delivery.state) && delivery.at <= this.clock.now - ageMs;
    for (const delivery of this.deliveries) if (endedBefore(delivery, RETENTION.payloadMs)) delivery.hasPayload = false;
    this.deliveries = this.deliveries.filter((delivery) => !endedBefore(delivery, RETENTION.recordMs));
  }

  #due(state) {
    return this.deliveries.filter((delivery) => delivery.state === state && delivery.at <= this.clock.now);
  }

  #move(delivery, state, inMs = 0) {
    Object.assign(delivery, { state, at: this.clock.now + inMs });
  }
}

function fresh(now) {
  return { state: "pending", at: now, attempts: 0, interruptions: 0, isAlone: false, token: null };
}
