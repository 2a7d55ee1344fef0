import { isUtf8 } from "node:buffer";
import type { Readable, Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Reservation } from "./budget.ts";
import { Refusal } from "./replies.ts";

/** The provider has given up by then. */
const READ_TIMEOUT_MS = 30_000;

const DECOMPRESSORS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** A body that came in full, but cannot be turned into text. */
export class UnreadableBody extends Error {}

export function tooLarge(maxBodyBytes: number): Refusal {
  return new Refusal(413, `The body is larger than maxBodyBytes (${maxBodyBytes}).`);
}

/** Gathers a stream's bytes. On a refusal it stops reading, and leaves the stream open for the answer to be sent. */
export function readBody(
  source: Readable | Uint8Array,
  maxBodyBytes: number,
  reservation: Reservation,
): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    let chunks: Uint8Array[] = [];
    let length = 0;
    const take = (chunk: Uint8Array): void => {
      length += chunk.byteLength;
      if (length > maxBodyBytes) throw tooLarge(maxBodyBytes);
      reservation.add(chunk.byteLength);
      chunks.push(chunk);
    };
    if (source instanceof Uint8Array) {
      take(source);
      return resolve(source);
    }

    const fail = (error: unknown): void => {
      clearTimeout(timer);
      source.off("data", onData).off("end", onEnd).pause();
      chunks = [];
      reject(error);
    };
    const onData = (chunk: Uint8Array | string): void => {
      try {
        // Earlier middleware may have called `setEncoding`.
        take(typeof chunk === "string" ? Buffer.from(chunk, source.readableEncoding ?? undefined) : chunk);
      } catch (error) {
        fail(error);
      }
    };
    const onEnd = (): void => {
      clearTimeout(timer);
      resolve(chunks.length === 1 ? (chunks[0] as Uint8Array) : Buffer.concat(chunks, length));
      chunks = [];
    };
    const onCut = (): void => {
      if (!source.readableEnded) fail(new Refusal(400, "The body ended early."));
    };
    const timer = setTimeout(
      () => fail(new Refusal(408, `The body took more than ${READ_TIMEOUT_MS / 1000} s to arrive.`)),
      READ_TIMEOUT_MS,
    );
    if (source.destroyed) onCut();
    else source.on("data", onData).on("end", onEnd).on("error", onCut).on("close", onCut).resume();
  });
}

/** Undoes `Content-Encoding`. It stops at the limit, so a small body that inflates without end costs no more. */
export async function decompress(
  bytes: Uint8Array,
  encoding: string,
  maxBodyBytes: number,
  reservation: Reservation,
): Promise<Uint8Array> {
  const name = encoding.trim().toLowerCase();
  if (name === "" || name === "identity") return bytes;
  const stream = DECOMPRESSORS.get(name)?.();
  if (!stream) throw new UnreadableBody("Content-Encoding must be gzip, deflate or br.");
  try {
    return await readBody(stream.end(bytes), maxBodyBytes, reservation);
  } catch (error) {
    throw stream.errored ? new UnreadableBody(`The body is not valid ${name}, as Content-Encoding says it is.`) : error;
  } finally {
    stream.destroy();
  }
}

/**
 * Bodies are stored as UTF-8, so one in another charset is converted. Some HTTP clients label any body ISO-8859-1,
 * and one that is UTF-8 already stays as it is.
 */
export function toUtf8(bytes: Uint8Array, contentType: string): Uint8Array {
  const charset = /;\s*charset\s*=\s*["']?([^"';\s]+)/i.exec(contentType)?.[1];
  if (!charset || (isUtf8(bytes) && !/^utf-?16/i.test(charset))) return bytes;
  try {
    const decoder = new TextDecoder(charset, { fatal: true });
    // Unless it is streaming, Node 20 reads the euro sign and curly quotes of windows-1252 as control characters.
    return Buffer.from(decoder.decode(bytes, { stream: true }) + decoder.decode());
  } catch {
    throw new UnreadableBody("The body is not text in the charset that Content-Type names.");
  }
}
