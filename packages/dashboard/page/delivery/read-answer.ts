export interface Source {
  label: string;
  /** As it was sent, to be shown as text. */
  url: string;
  /** Only for an http or https URL. */
  link: string | undefined;
}

export interface ReadAnswer {
  text: string;
  sources: Source[];
  /** Google showed no AI overview for the query. */
  hasNoOverview: boolean;
}

/** Nothing in a payload is checked beyond its id and status, so any part may be of any type. */
function field(value: unknown, name: string): unknown {
  return (value as Record<string, unknown> | null | undefined)?.[name];
}

function firstText(...values: unknown[]): string {
  return values.find((value): value is string => typeof value === "string" && value.trim() !== "") ?? "";
}

export function readAnswer(payload: unknown): ReadAnswer {
  const response = field(payload, "response");
  const overview = field(response, "aioverview");
  const parts = [response, overview];
  const sources = parts.map((part) => field(part, "sources")).find((list) => Array.isArray(list) && list.length > 0);
  return {
    text: firstText(...parts.flatMap((part) => [part, field(part, "text"), field(part, "markdown")])),
    sources: ((sources ?? []) as unknown[]).map(readSource).filter(({ label, url }) => label || url),
    hasNoOverview: overview === null,
  };
}

function readSource(source: unknown): Source {
  const url = firstText(source, field(source, "url"));
  const link = /^https?:\/\//i.test(url) && URL.canParse(url) ? url : undefined;
  return { label: firstText(field(source, "label"), field(source, "title")), url, link };
}

export function readFailure(payload: unknown): string {
  const response = field(payload, "response");
  const error = field(response, "error") ?? field(payload, "error");
  const parts = [field(error, "code"), field(error, "message")].filter((part) => typeof part === "string");
  return firstText(response, error, parts.join(": "), error && JSON.stringify(error), "The provider gave no reason.");
}
