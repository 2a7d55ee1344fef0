import type { Readable } from "node:stream";
import { junk, type Parsed, parseArrival } from "../payload/arrival.ts";
import type { Admission } from "../store/operations/admit.ts";
import type { Log } from "../support/log.ts";
import { waitUpTo } from "../support/time.ts";
import { Budget, type Reservation } from "./budget.ts";
import { decompress, readBody, tooLarge, toUtf8, UnreadableBody } from "./read-body.ts";
import { ACKNOWLEDGED, errorReply, jsonReply, Refusal, type Reply } from "./replies.ts";
import type { Match, Secrets } from "./secrets.ts";

/** What `verify` is given. */
export interface VerifyRequest {
  /** The bytes that were sent, after any decompression. */
  body: Buffer;
  headers: Headers;
  /** The whole URL, secret included. */
  url: string;
}

export type Verify = (request: VerifyRequest) => boolean | Promise<boolean>;

/** A request, as an adapter translates it. The methods are called only if they are needed. */
export interface Incoming {
  method: string | undefined;
  /** The path or the URL, with any query. */
  target: string;
  isAtMountPoint(): boolean;
  header(name: string): string | undefined;
  describe(): Omit<VerifyRequest, "body">;
  body(): Body | Promise<Body>;
}

export interface Body {
  source: Readable | Uint8Array;
  /** How far an earlier parser has taken it: not at all, decompressed, made UTF-8, or parsed and written again. */
  form: "sent" | "inflated" | "decoded" | "rebuilt";
}

export interface ReceiverParts {
  secrets: Secrets;
  verify: Verify | undefined;
  maxBodyBytes: number;
  log: Log;
  /** Opens the store, and gives its id. */
  open(): Promise<string>;
  admit(parsed: Parsed): Promise<Admission>;
  onWrongSecret(): void;
}

/** Marks the request of the `doctor` command. */
export const PROBE_HEADER = "x-querying-webhooks-probe";
const VERIFY_TIMEOUT_MS = 10_000;
const REBUILT = " A parser had already taken its raw bytes: mount the handler before express.json().";

/** Makes every HTTP decision, for every adapter. */
export class Receiver {
  readonly #parts: ReceiverParts;
  readonly #budget: Budget;
  #isClosed = false;

  constructor(parts: ReceiverParts) {
    this.#parts = parts;
    this.#budget = new Budget(parts.maxBodyBytes);
  }

  match(method: string | undefined, target: string): Match {
    const { secrets } = this.#parts;
    return method === "POST" && secrets.isRequired ? secrets.match(target) : "other";
  }

  countWrongSecret(): void {
    if (!this.#isClosed) this.#parts.onWrongSecret();
  }

  /** The answer, or null for a request that is not ours: at once if that is clear, and always with its body unread. */
  receive(request: Incoming): Promise<Reply | null> | null {
    const { secrets } = this.#parts;
    if (request.method !== "POST") return null;
    if (!secrets.isRequired) return request.isAtMountPoint() ? this.#answer(request) : null;

    const match = secrets.match(request.target);
    if (match === "ours") return this.#answer(request);
    if (match === "unknown") {
      return this.#parts.open().then(
        () => this.receive(request),
        (error) => this.#refuse(error),
      );
    }
    if (match === "wrong") this.countWrongSecret();
    return null;
  }

  close(): void {
    this.#isClosed = true;
  }

  async #answer(request: Incoming): Promise<Reply> {
    const reservation = this.#budget.reserve();
    try {
      this.#refuseIfClosed();
      const parsed = await this.#read(request, reservation);
      if ("status" in parsed) return parsed;
      this.#refuseIfClosed();
      const { taskId, problem } = parsed.arrival;
      await this.#parts.admit(parsed);
      return taskId === null ? errorReply(400, problem as string) : ACKNOWLEDGED;
    } catch (error) {
      return this.#refuse(error);
    } finally {
      reservation.release();
    }
  }

  /** Gives what to store, or the answer to a probe. */
  async #read(request: Incoming, reservation: Reservation): Promise<Parsed | Reply> {
    const { maxBodyBytes, verify } = this.#parts;
    if (Number(request.header("content-length")) > maxBodyBytes) throw tooLarge(maxBodyBytes);
    const { source, form } = await request.body();
    let bytes = await readBody(source, maxBodyBytes, reservation);
    if (request.header(PROBE_HEADER)) {
      return jsonReply(200, { ok: true, storeId: await this.#parts.open(), bytes: bytes.byteLength });
    }

    let unreadable: UnreadableBody | undefined;
    let json = bytes;
    try {
      const encoding = form === "sent" && request.header("content-encoding");
      if (encoding) bytes = await decompress(bytes, encoding, maxBodyBytes, reservation);
      json = form === "decoded" || form === "rebuilt" ? bytes : toUtf8(bytes, request.header("content-type") ?? "");
    } catch (error) {
      if (!(error instanceof UnreadableBody)) throw error;
      unreadable = error;
    }
    if (verify && !(await this.#passes(verify, request, bytes))) {
      throw new Refusal(401, `The request did not pass verify.${form === "rebuilt" ? REBUILT : ""}`);
    }
    return unreadable ? junk(bytes, unreadable.message) : parseArrival(json, "webhook");
  }

  async #passes(verify: Verify, request: Incoming, bytes: Uint8Array): Promise<boolean> {
    const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    let verdict: boolean | undefined;
    const ask = async (): Promise<void> => {
      verdict = (await verify({ ...request.describe(), body })) === true;
    };
    await waitUpTo(VERIFY_TIMEOUT_MS, ask()).catch((error) => {
      this.#parts.log.sometimes("error", "verify threw.", { error: String(error?.stack ?? error) });
    });
    if (verdict === undefined) throw new Refusal(503, "verify threw, or took too long. Try again shortly.");
    return verdict;
  }

  #refuseIfClosed(): void {
    if (this.#isClosed) throw new Refusal(503, "The inbox is closing. Try again shortly.");
  }

  #refuse(error: unknown): Reply {
    const { log } = this.#parts;
    if (error instanceof Refusal) {
      log.sometimes("warn", `Refused a request with ${error.status}. ${error.message}`);
      return errorReply(error.status, error.message);
    }
    // The cause can name a path or a host, so it goes to the log and not to the sender.
    log.fault(error);
    return errorReply(503, "The store cannot commit; the application's log has the cause. Try again shortly.");
  }
}
