/** One page of a listing. Pass `nextCursor` back as `cursor` for the next; it is null on the last. */
export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** Makes a page from up to `limit + 1` rows. The extra row only shows that there is more. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  toItem: (row: Row) => Item,
  cursorOf: (row: Row) => string,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), nextCursor: last ? cursorOf(last) : null };
}

export function isoTime(epochMs: number): string;
export function isoTime(epochMs: number | null | undefined): string | null;
export function isoTime(epochMs: number | null | undefined): string | null {
  return epochMs === null || epochMs === undefined ? null : new Date(epochMs).toISOString();
}

export function fromJson<T = unknown>(json: string | null): T | undefined {
  return json === null ? undefined : JSON.parse(json);
}
