import { randomUUID } from "node:crypto";
import { proseWriter } from "./prose.js";

export const KB = 1000;
export const TASK_TYPES = ["CHATGPT", "PERPLEXITY", "GEMINI", "COPILOT", "AIMODE"];

const VARIANTS = 60;
const SHARE_OF_SOURCES = 0.2;
/** As long as the UUIDs that replace them. */
const ID_MARK = "@".repeat(36);
const KEY_MARK = "~".repeat(36);

const cache = new Map();

/** Different deliveries of about `bytes` each, as JSON with marks where the id and the key go. */
export function templates(bytes) {
  if (!cache.has(bytes)) {
    const prose = proseWriter(bytes);
    const variants = Array.from({ length: VARIANTS }, (_, index) => template(bytes, index, prose));
    cache.set(bytes, variants);
  }
  return cache.get(bytes);
}

export function body(bytes, index, { id = randomUUID(), key = randomUUID() } = {}) {
  return templates(bytes)[index % VARIANTS].replace(ID_MARK, id).replace(KEY_MARK, key);
}

function template(bytes, index, prose) {
  const credits = [0.5, 1, 1.25, 2][index % 4];
  const response = { text: "", sources: [] };
  const payload = {
    task: {
      id: ID_MARK,
      taskType: TASK_TYPES[index % TASK_TYPES.length],
      status: "COMPLETED",
      priority: 1,
      createdAt: new Date().toISOString(),
      idempotencyKey: KEY_MARK,
    },
    credits: { creditsToCharge: credits, creditsCharged: credits },
    response,
  };
  for (let room = bytes * SHARE_OF_SOURCES; room > 100; room -= sizeOf(response.sources.at(-1))) {
    response.sources.push({ position: response.sources.length + 1, url: prose.url(), label: prose.title() });
  }
  for (let room = bytes - sizeOf(payload); room > 0; ) {
    const block = `${prose.block()}\n\n`.slice(0, room);
    response.text += block;
    room -= sizeOf(block) - '""'.length;
  }
  return JSON.stringify(payload);
}

function sizeOf(value) {
  return Buffer.byteLength(JSON.stringify(value));
}
