// A bundler can leave two copies of this class in one app, and `instanceof` would tell them apart.
const PERMANENT = Symbol.for("querying-webhooks.permanent");

/** Throw this from a callback to skip the remaining attempts: the delivery is `dead` at once. */
export class PermanentError extends Error {
  override name = "PermanentError";

  static {
    Object.defineProperty(PermanentError.prototype, PERMANENT, { value: true });
  }
}

export function isPermanent(error: unknown): boolean {
  return error instanceof Object && PERMANENT in error;
}
