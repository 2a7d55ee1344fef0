/** The database is out of reach, as opposed to a statement being at fault. The same work may succeed later. */
export class StoreUnavailableError extends Error {
  override name = "StoreUnavailableError";
}

/** What to do about each fault, by its code. */
export type Advice = readonly [code: RegExp, whatToDo: string][];

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown }).code ?? "");
}

export function adviceOn(error: unknown, advice: Advice): string | undefined {
  return advice.find(([code]) => code.test(codeOf(error)))?.[1];
}
