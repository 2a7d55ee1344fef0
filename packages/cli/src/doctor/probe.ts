import { PROBE_HEADER } from "@querying-webhooks/core/internal";
import { type Answer, post } from "../post.ts";
import { plural } from "../terminal/format.ts";
import type { Finding } from "./finding.ts";

/** What an inbox answers: to a probe, or when it refuses. */
interface InboxReply {
  storeId?: unknown;
  bytes?: unknown;
  error?: unknown;
}

export const MIN_PROBE_BYTES = 100;

const RAISE_THE_LIMIT =
  "Raise the body limit of the proxy (client_max_body_size in nginx), or mount the handler before the body parser.";

/** Checks that a body of `bytes` sent to `url` reaches the inbox whose store is `storeId`. */
export async function probe(url: string, storeId: string | undefined, bytes: number): Promise<Finding> {
  let answer: Answer;
  try {
    answer = await sendProbe(url, bytes);
  } catch (error) {
    return explainSilence(url, error as NodeJS.ErrnoException);
  }

  if (answer.status === 413) {
    // With a wrong secret or path the request goes on to the app, whose own parser refuses it before the 404.
    const small = await sendProbe(url, MIN_PROBE_BYTES).catch(() => answer);
    if (small.status >= 300 && small.status !== 413) answer = small;
  }

  const reply = parseReply(answer.body);
  if (answer.status >= 300) return explainRefusal(answer, reply, bytes);
  if (typeof reply.storeId !== "string") {
    return problem(
      `The URL answered ${answer.statusLine}, but not as an inbox does: results would be acknowledged and lost.`,
      "Check the URL, and mount the handler before any catch-all route.",
    );
  }
  if (reply.storeId !== storeId) {
    return problem(
      "The URL reaches another inbox, with a different database.",
      "Give --database the one that the app uses. Several machines must share one Postgres database.",
    );
  }
  if (Number(reply.bytes) < bytes) {
    return problem(
      `Only ${reply.bytes} of the ${bytes} bytes that were sent reached the inbox.`,
      "Mount the handler before any middleware that reads or changes the body.",
    );
  }
  return { level: "ok", message: `The URL and the secret reach this inbox, with a body of ${plural(bytes, "byte")}.` };
}

/** JSON, for a parser that runs first; and not a delivery, so that it can run no callback even without its header. */
function sendProbe(url: string, bytes: number): Promise<Answer> {
  return post(url, `${'{"probe":"'.padEnd(bytes - 2, "x")}"}`, { [PROBE_HEADER]: "1" });
}

function parseReply(body: string): InboxReply {
  try {
    return Object(JSON.parse(body));
  } catch {
    return {};
  }
}

function explainRefusal({ status, statusLine, location }: Answer, { error }: InboxReply, bytes: number): Finding {
  const reason = typeof error === "string" ? error : "";
  const answered = `The URL answered ${statusLine}${reason ? `: ${reason}` : "."}`;
  if (status < 400) {
    return problem(
      `The URL answered ${statusLine}, a redirect to ${location ?? "nowhere"}, and only a 2xx acknowledges a delivery.`,
      "Use the final address (check https and www), or exempt the mount from the redirect.",
    );
  }
  if (status === 401 || status === 403 || status === 407) {
    return problem(
      answered,
      "Exempt the mount from the login, CSRF check or firewall in front of it. The provider sends no credentials.",
    );
  }
  if (status === 404 || status === 405) {
    return problem(
      answered,
      "Check the mount's path (give it without the secret), and that QUERYING_WEBHOOKS_SECRET is the app's secret.",
    );
  }
  if (status === 413) {
    return problem(
      `A body of ${plural(bytes, "byte")} is too large. ${answered}`,
      reason.includes("maxBodyBytes")
        ? "Raise maxBodyBytes. If you chose that limit, probe within it with --bytes."
        : RAISE_THE_LIMIT,
    );
  }
  if (status === 400 && reason.includes("not a delivery")) {
    return problem(
      `The ${PROBE_HEADER} header was removed on the way, so an inbox kept the probe as invalid.`,
      "Let that header through the proxy, and run doctor again.",
    );
  }
  if (status === 429) return problem(answered, "Exempt the mount from the rate limit: results come in bursts.");
  return problem(
    answered,
    status >= 500
      ? "Read the app's log for the cause. Behind a proxy, check that the app is running where the proxy expects it."
      : "Something in front of the handler refused the request. Mount the handler first, and check the proxy's rules.",
  );
}

async function explainSilence(url: string, { code = "", message }: NodeJS.ErrnoException): Promise<Finding> {
  // Some proxies hang up on a large body, and their 413 is lost with the connection.
  if (/^(EPIPE|ECONNRESET)$/.test(code) && (await sendProbe(url, MIN_PROBE_BYTES).catch(() => {}))) {
    return problem(
      "A small body gets an answer, but the connection is cut when the body is too large.",
      RAISE_THE_LIMIT,
    );
  }
  if (code === "ECONNREFUSED") {
    return problem(message, "The connection was refused. Start the app, or check the host and the port.");
  }
  if (/^(ENOTFOUND|EAI_AGAIN)$/.test(code)) return problem(message, "Check the host's spelling and its DNS record.");
  if (/CERT|TLS|SSL|SIGNATURE|EPROTO/.test(code)) {
    return problem(message, "Serve https on this port, with a full certificate chain that is valid for this host.");
  }
  return problem(message, "Check that the app is running, and that no firewall or middleware holds the request.");
}

function problem(message: string, fix: string): Finding {
  return { level: "problem", message, fix };
}
