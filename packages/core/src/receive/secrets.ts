import { randomBytes, timingSafeEqual } from "node:crypto";
import { unescape as decodePercents } from "node:querystring";

const PREFIX = "qwh_";

export const SECRET_PATTERN = /^[\w.~-]{16,}$/;
export const MAKE_A_SECRET = `node -p "'${PREFIX}' + require('node:crypto').randomBytes(24).toString('base64url')"`;

export function generateSecret(): string {
  return PREFIX + randomBytes(24).toString("base64url");
}

/** `unknown` is a secret of our shape while the stored one is yet to be read, and `wrong` is one that is not ours. */
export type Match = "ours" | "unknown" | "wrong" | "other";

/** The secrets that the last segment of a path may hold. The first goes into new URLs. */
export class Secrets {
  readonly isRequired: boolean;
  #secrets: Buffer[] = [];

  /** `undefined` stands for a stored secret, which `learn` supplies later. */
  constructor(secrets: readonly string[] | false | undefined) {
    this.isRequired = secrets !== false;
    if (secrets) this.learn(secrets);
  }

  get isPending(): boolean {
    return this.isRequired && this.#secrets.length === 0;
  }

  get all(): string[] {
    return this.#secrets.map(String);
  }

  learn(secrets: readonly string[]): void {
    this.#secrets = secrets.map((secret) => Buffer.from(secret));
  }

  /** `target` is a path or a URL, with or without a query. */
  match(target: string): Match {
    const segment = lastSegment(target);
    const candidate = Buffer.from(segment);
    if (this.#secrets.some((secret) => secret.length === candidate.length && timingSafeEqual(secret, candidate))) {
      return "ours";
    }
    if (!segment.startsWith(PREFIX)) return "other";
    return this.isPending ? "unknown" : "wrong";
  }

  urlUnder(base: string): string {
    const url = new URL(base);
    const [secret] = this.all;
    if (secret) url.pathname = `${url.pathname.replace(/\/+$/, "")}/${secret}`;
    return url.href;
  }
}

function lastSegment(target: string): string {
  const query = target.indexOf("?");
  let end = query === -1 ? target.length : query;
  if (target[end - 1] === "/") end--;
  const segment = target.slice(target.lastIndexOf("/", end - 1) + 1, end);
  return segment.includes("%") ? decodePercents(segment) : segment;
}
