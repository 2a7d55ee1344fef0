/** An answer, ready for an adapter to send. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const RETRY_AFTER_SECONDS = "5";
const EXTRA_HEADERS: Record<number, Record<string, string>> = {
  // The rest of a stalled body may never come, so its connection is of no more use.
  408: { connection: "close" },
  503: { "retry-after": RETRY_AFTER_SECONDS },
};

export function jsonReply(status: number, value: object): Reply {
  const headers = { "content-type": "application/json", ...EXTRA_HEADERS[status] };
  return { status, headers, body: JSON.stringify(value) };
}

export function errorReply(status: number, error: string): Reply {
  return jsonReply(status, { ok: false, error });
}

/** Bare, since the provider reads only the status, and a body costs a twentieth of the throughput. */
export const ACKNOWLEDGED: Reply = { status: 200, headers: {}, body: "" };
export const NOT_FOUND: Reply = errorReply(404, "Not found.");

/** Ends a request early. Its message goes to the sender. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
