import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";

export interface Answer {
  status: number;
  /** Such as "404 Not Found". */
  statusLine: string;
  location: string | undefined;
  /** Its start, if it is long. */
  body: string;
}

/** As long as the provider waits. */
const TIMEOUT_SECONDS = 30;
const MAX_ANSWER_LENGTH = 2000;

/** Posts JSON and follows no redirect, which would hand the secret in the URL to wherever it points. */
export async function post(url: string, body: string | Buffer, headers: Record<string, string> = {}): Promise<Answer> {
  const { protocol, host } = new URL(url);
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const request = (protocol === "https:" ? https : http).request(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    signal,
  });
  // A server that refuses a large body may answer, and then hang up on the rest of it.
  request.on("error", () => {}).end(body);
  try {
    const [response] = (await once(request, "response")) as [IncomingMessage];
    return {
      status: response.statusCode as number,
      statusLine: `${response.statusCode} ${response.statusMessage}`.trim(),
      location: response.headers.location,
      body: await readStart(response),
    };
  } catch (cause) {
    const { message, code } = cause as NodeJS.ErrnoException;
    const reason = signal.aborted ? `timed out after ${TIMEOUT_SECONDS} s` : message.trim() || code;
    throw Object.assign(new Error(`No answer from ${host}: ${reason}.`), { code });
  } finally {
    request.destroy();
  }
}

async function readStart(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_ANSWER_LENGTH) break;
  }
  return text.slice(0, MAX_ANSWER_LENGTH);
}
