const ZONELESS_ISO = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/;
const YEAR_FIRST_OR_NAMED_MONTH = /^\d{4}\D|[a-z]{3}/i;
/** As milliseconds this is in 1973; as seconds, in the year 5138. */
const EPOCH_SECONDS_BELOW = 1e11;
const MAX_DATE_MS = 8.64e15;

/** Reads `task.createdAt`. A form that could mean two dates, such as 01/02/2026, counts as absent. */
export function parseCreatedAt(value: unknown): number | null {
  const time = typeof value === "string" || typeof value === "number" ? toEpochMs(String(value).trim()) : Number.NaN;
  return time > 0 && time < MAX_DATE_MS ? Math.round(time) : null;
}

function toEpochMs(text: string): number {
  const epoch = Number(text);
  if (!Number.isNaN(epoch)) return epoch < EPOCH_SECONDS_BELOW ? epoch * 1000 : epoch;
  if (ZONELESS_ISO.test(text)) return Date.parse(`${text}Z`);
  return YEAR_FIRST_OR_NAMED_MONTH.test(text) ? Date.parse(text) : Number.NaN;
}
