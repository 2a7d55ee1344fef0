import { MAX_NESTING, nestsTooDeeply } from "./nesting.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Parses a body, or throws an error that says what is wrong without quoting it. */
export function parseJson(body: Uint8Array): unknown {
  if (body.byteLength === 0) throw new Error("The body is empty: expected JSON.");
  let text: string;
  try {
    text = utf8.decode(body);
  } catch {
    throw new Error("The body is not JSON: it is not UTF-8, and Content-Type names no other charset.");
  }
  if (nestsTooDeeply(text)) throw new Error(`The JSON is nested deeper than the limit of ${MAX_NESTING} levels.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position \d+/.exec((error as Error).message);
    throw new Error(`The body is not valid JSON${position ? ` ${position[0]}` : ""}.`);
  }
}
