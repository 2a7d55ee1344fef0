import { newInbox } from "../support/stores.ts";

export const STORES = ["SQLite", "Postgres"];

export function newFunction(place, options = {}) {
  return newInbox(place, { background: false, ...options });
}

/** Stands in for a host. `finished` resolves at the point where it would freeze the function. */
export function newPlatform() {
  return {
    promises: [],
    waitUntil(promise) {
      this.promises.push(promise);
    },
    finished() {
      return Promise.all(this.promises);
    },
  };
}
