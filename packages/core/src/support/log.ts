/** Anything shaped like pino: each method takes an object of fields, then a message. */
export interface Logger {
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
  info?(fields: object, message: string): void;
}

type Level = "info" | "warn" | "error";
type Fields = Record<string, string | number | null | undefined>;

const QUIET_MS = 60_000;
const MAX_FIELD_LENGTH = 4000;
const MAX_TOPICS = 100;

/** Makes text safe for a terminal or a one-line log: control characters become visible escapes. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function consoleLine(fields: object, message: string): string {
  const details = Object.keys(fields).length > 0 ? ` ${JSON.stringify(fields)}` : "";
  return printable(`[querying-webhooks] ${message}${details}`);
}

export const consoleLogger: Logger = {
  warn: (fields, message) => console.warn(consoleLine(fields, message)),
  error: (fields, message) => console.error(consoleLine(fields, message)),
};

/** The user's logger, behind redaction and a guard against floods. Text from a payload belongs in `fields`. */
export class Log {
  readonly #logger: Logger;
  readonly #redact: (text: string) => string;
  readonly #topics = new Map<string, { quietUntil: number; skipped: number }>();

  constructor(logger: Logger, redact: (text: string) => string) {
    this.#logger = logger;
    this.#redact = redact;
  }

  write(level: Level, message: string, fields: Fields = {}): void {
    const clean = Object.entries(fields).map(([name, value]) => [
      name,
      typeof value === "string" ? this.#redact(value).slice(0, MAX_FIELD_LENGTH) : value,
    ]);
    const send = async (): Promise<void> =>
      this.#logger[level]?.(Object.fromEntries(clean), printable(this.#redact(message)));
    // A broken logger, async or not, must not cost a delivery, and there is nowhere left to report it.
    send().catch(() => {});
  }

  /** Writes the same message at most once a minute, with a count of those that it left out. */
  sometimes(level: Level, message: string, fields: Fields = {}): void {
    const topic = this.#topics.get(message);
    if (topic && performance.now() < topic.quietUntil) {
      topic.skipped++;
      return;
    }
    if (this.#topics.size >= MAX_TOPICS) this.#topics.clear();
    this.#topics.set(message, { quietUntil: performance.now() + QUIET_MS, skipped: 0 });
    this.write(level, message, topic?.skipped ? { ...fields, repeats: topic.skipped } : fields);
  }

  /** For a fault that the inbox will try again by itself. */
  fault(error: unknown): void {
    this.sometimes("error", error instanceof Error ? error.message : String(error));
  }
}
