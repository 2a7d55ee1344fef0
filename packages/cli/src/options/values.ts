import { httpUrl, STATES } from "@querying-webhooks/core/internal";
import { InvalidArgumentError } from "commander";

export const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

const AGE = /^(\d+(?:\.\d+)?)([wdhms])$/;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** An unset shell variable gives an empty string, which as a filter would match everything. */
export function parseText(value: string): string {
  if (value === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

export function parseHttpUrl(value: string): string {
  if (httpUrl.safeParse(value).success) return value;
  throw new InvalidArgumentError("It must be a URL that starts with http:// or https://.");
}

export function wholeNumberParser(min: number, max: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export function parseCursor(value: string): string {
  if (/^\d+(:|$)/.test(value)) return value;
  throw new InvalidArgumentError("It must be the cursor that an earlier page ended with.");
}

export function parseRate(value: string): number {
  if (/^[\d.]+$/.test(value) && Number(value) <= 1) return Number(value);
  throw new InvalidArgumentError("It must be a number from 0 to 1.");
}

/** A time with no zone is UTC, like every time that the command prints. */
export function parseTime(value: string): Date {
  const [, amount, unit] = AGE.exec(value) ?? [];
  const [, day, time = "00:00", zone = "Z"] = ISO_TIME.exec(value) ?? [];
  const date = new Date(
    unit ? Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS] : day ? `${day}T${time}${zone}` : NaN,
  );
  if (!Number.isNaN(date.getTime())) return date;
  throw new InvalidArgumentError("It must be an age such as 30m, 2h or 7d, or a time such as 2027-01-31T09:00Z.");
}

/** The set is open, since a delivery with any other status is kept as `invalid`. */
export function parseStatus(value: string): string {
  if (STATES.some((state) => state === value)) {
    throw new InvalidArgumentError(`A status is COMPLETED or FAILED. Did you mean --state ${value}?`);
  }
  return /^(completed|failed)$/i.test(value) ? value.toUpperCase() : parseText(value);
}
