/** Credits are stored as whole millionths, so that sums carry no floating-point noise. */
const UNITS_PER_CREDIT = 1e6;
/** No task costs this much, and an absurd figure must not overflow a total. */
const MAX_CREDITS = 1e6;

/** Null for anything but a number, or one in quotes: "0,5" is unknown, not 0. */
export function toCreditUnits(credits: unknown): number | null {
  const value = typeof credits === "string" && credits.trim() !== "" ? Number(credits) : credits;
  return typeof value === "number" && Math.abs(value) <= MAX_CREDITS ? Math.round(value * UNITS_PER_CREDIT) : null;
}

export function fromCreditUnits(units: number): number {
  return units / UNITS_PER_CREDIT;
}
