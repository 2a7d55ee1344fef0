import { type Reply, StoreUnavailableError } from "@querying-webhooks/core/internal";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

const SAFETY_HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cache-control": "no-store",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** How the inbox's complaints about an argument begin. */
const COMPLAINT = /^querying-webhooks: /;

export class BadRequest extends Error {}

export function reply(status: number, type: string, body: string, headers: Reply["headers"] = {}): Reply {
  return { status, headers: { ...SAFETY_HEADERS, "content-type": type, ...headers }, body };
}

export function jsonReply(value: object): Reply {
  return reply(200, "application/json", JSON.stringify(value));
}

export function refusal(status: number, error: string, headers?: Reply["headers"]): Reply {
  return reply(status, "application/json", JSON.stringify({ error }), headers);
}

export function failureReply(error: unknown): Reply {
  const message = error instanceof Error ? error.message : String(error);
  const isBadInput = error instanceof BadRequest || (error instanceof TypeError && COMPLAINT.test(message));
  const status = isBadInput ? 400 : error instanceof StoreUnavailableError ? 503 : 500;
  return refusal(status, message.replace(COMPLAINT, ""));
}
