import type { FailedPayload } from "./payload.ts";

/** Why a task failed, in one shape whatever the provider sent. */
export interface TaskError {
  /** Such as `"ENGINE_TIMEOUT"`, or `"MISSING"` for a task with no result at its deadline. */
  code: string | null;
  message: string;
}

const CODE_PREFIX = /^([A-Z][A-Z0-9_]+)(?::\s*|$)/;
const NO_REASON = "The provider gave no reason.";

export function taskError(payload: FailedPayload & { error?: unknown }): TaskError {
  const { response } = payload;
  return describeProviderError(typeof response === "string" ? response : (response?.error ?? payload.error));
}

/** Reads `"CODE: text"`, plain text or `{ code, message }`. */
export function describeProviderError(error: unknown): TaskError {
  if (error === undefined || error === null) return { code: null, message: NO_REASON };
  if (typeof error === "string") {
    const text = error.trim();
    const [prefix = "", code = null] = CODE_PREFIX.exec(text) ?? [];
    return { code, message: text.slice(prefix.length) || text || NO_REASON };
  }
  const { code, message } = error as { code?: unknown; message?: unknown };
  return {
    code: typeof code === "string" || typeof code === "number" ? String(code) : null,
    message: typeof message === "string" && message !== "" ? message : JSON.stringify(error),
  };
}
