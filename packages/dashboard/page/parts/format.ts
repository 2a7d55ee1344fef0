const NUMBER = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function count(value: number): string {
  return NUMBER.format(value);
}

export function plural(value: number, one: string, many: string = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function deliveries(value: number): string {
  return plural(value, "delivery", "deliveries");
}

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Math.floor(Math.max(0, ms) / size)} ${unit}`;
}

export function ageMs(time: string): number {
  return Date.now() - Date.parse(time);
}

export function relative(time: string): string {
  const ms = ageMs(time);
  if (Math.abs(ms) < 2000) return "just now";
  return ms > 0 ? `${duration(ms)} ago` : `in ${duration(-ms)}`;
}

/** An id or a label can be megabytes long, and laying that out would freeze the page. */
export function clip(text: string, length: number = 200): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function share(part: number, whole: number): string {
  return `${whole > 0 ? (part / whole) * 100 : 0}%`;
}
