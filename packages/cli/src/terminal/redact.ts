/** Anything shorter is no real key, and would turn up in ordinary text. */
const MIN_KEY_LENGTH = 8;

const apiKey = process.env.QUERYING_API_KEY?.trim() ?? "";
const redactors: ((text: string) => string)[] =
  apiKey.length >= MIN_KEY_LENGTH ? [(text) => text.replaceAll(apiKey, "[redacted]")] : [];

/** For secrets that are known only once the database is open. */
export function alsoRedact(redactor: (text: string) => string): void {
  redactors.push(redactor);
}

export function redact(text: string): string {
  return redactors.reduce((clean, redactor) => redactor(clean), text);
}

/** For an error that repeats an argument, which may be a connection string in the wrong place. */
export function withoutPasswords(text: string): string {
  return text.replace(/(:\/\/[^\s:/]*:).*@/g, "$1[redacted]@").replace(/(password=)[^\s&']+/gi, "$1[redacted]");
}
