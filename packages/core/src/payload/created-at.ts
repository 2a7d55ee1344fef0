/** No date is this long, and the patterns below would be slow on megabytes. */
const MAX_LENGTH = 100;

/** Seconds, milliseconds, microseconds or nanoseconds: from 2001 to 2286, the number of digits says which. */
const EPOCH = /^(\d{10}|\d{13}|\d{16}|\d{19})(\.\d+)?$/;
const DIGITS_IN_MS = 13;

const YEAR_FIRST =
  /^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)(?:[T ]?(\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?(?: UTC|\[.+\])?$/i;
const NAMED_MONTH = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d{4}/i;
const ZONE = /\b(GMT|UTC?|[ECMP][SD]T)\b|:\d\d ?[+-]\d/i;

/**
 * Reads `task.createdAt`. A time with no zone is in UTC, so that every machine reads it alike. A form that could mean
 * two dates, such as 01/02/2026, counts as absent.
 */
export function parseCreatedAt(value: unknown): number | null {
  if (typeof value !== "string" && typeof value !== "number") return null;
  const text = String(value).trim();
  if (text.length > MAX_LENGTH) return null;
  const digits = EPOCH.exec(text)?.[1]?.length;
  const time = digits ? Math.round(Number(text) * 10 ** (DIGITS_IN_MS - digits)) : fromCalendar(text);
  // Some languages write a missing time as the year 1, or as 1970.
  return time > 0 ? time : null;
}

function fromCalendar(text: string): number {
  const parts = YEAR_FIRST.exec(text);
  if (!parts) return NAMED_MONTH.test(text) ? Date.parse(ZONE.test(text) ? text : `${text} UTC`) : Number.NaN;
  const [, year, month, day, hour = "00", minute = "00", second = "00", fraction = "0"] = parts;
  const offset = `${parts[8] ?? "+00"}:${parts[9] ?? "00"}`;
  return Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}.${fraction}${offset}`);
}
