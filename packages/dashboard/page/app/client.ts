import type { actions, queries } from "../../src/api.ts";
import { type Params, toQuery } from "./route.ts";

type Calls = typeof queries & typeof actions;
export type Query = keyof typeof queries;
export type Action = keyof typeof actions;
export type Answer<Name extends keyof Calls> = NonNullable<Awaited<ReturnType<Calls[Name]>>>;

export class ApiError extends Error {
  /** 0 if the dashboard's server gave no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }

  get mayPass(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** Not left relative: `fetch` refuses a URL that inherits a password from the address that the page was opened with. */
export function apiUrl(api: Query | Action, params: Params): string {
  return `${location.origin}${location.pathname}?${toQuery({ ...params, api })}`;
}

/** Rejects only with an `ApiError`. */
export async function request<Name extends keyof Calls>(url: string, init: RequestInit): Promise<Answer<Name>> {
  const response = await fetch(url, init).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  if (response && typeof body?.error === "string") throw new ApiError(response.status, body.error);
  throw new ApiError(
    0,
    response ? `Something in its place answered ${response.status}.` : "The request got no answer.",
  );
}
