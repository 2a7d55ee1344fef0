import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Overview } from "../../src/api.ts";
import { type Answer, type ApiError, apiUrl, type Query, request } from "./client.ts";
import type { Params } from "./route.ts";

const MIN_REST_MS = 1500;
const LOOK_MS = 200;
/** A query rests for this many times as long as it took, so an open page costs the store little however large it is. */
const REST_FACTOR = 10;
/** Only a search may take or rest longer than these. Without a limit, a hung app would look live and quiet. */
const TIMEOUT_MS = 30_000;
const MAX_REST_MS = 10_000;

/** What every view shares. */
export interface Live {
  overview: Overview;
  /** Why the overview could not be refreshed. */
  error: ApiError | undefined;
  /** Counts the operator's own changes, after each of which everything is read again at once. */
  reloads: number;
  reload(): void;
  announce(message: string): void;
}

export interface Loading<Data> {
  /** While another query loads, this is still the answer to the one before. */
  data?: Data;
  error?: ApiError;
  isLoading: boolean;
}

export const LiveContext = createContext<Live>(undefined as never);

export function useLive(): Live {
  return useContext(LiveContext);
}

/** Follows a query. It is asked again only when the overview, which is cheap, shows that something has happened. */
export function useQuery<Name extends Query>(name: Name, params: Params): Loading<Answer<Name>> {
  const { overview, reloads } = useLive();
  return useFollow(name, params, reloads, () => JSON.stringify(overview));
}

/** Asks now, at once when `reloads` changes, and after a rest when `revision` gives something new and not null. */
export function useFollow<Name extends Query>(
  name: Name,
  params: Params,
  reloads: number,
  revision: () => unknown,
): Loading<Answer<Name>> {
  const url = apiUrl(name, params);
  const [result, setResult] = useState<{ url?: string; data?: Answer<Name>; error?: ApiError }>({});
  const latest = useRef(revision);
  latest.current = revision;

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const isSearch = Boolean(params.search);
    const isStill = (seen: unknown): boolean => [seen, null].includes(latest.current());
    (async () => {
      while (!signal.aborted) {
        const seen = latest.current();
        const startedAt = performance.now();
        const limited = isSearch ? signal : AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
        const outcome: typeof result = await request<Name>(url, { signal: limited }).then(
          (data) => ({ data }),
          (error) => ({ error }),
        );
        if (signal.aborted) return;
        const mustRetry = outcome.error?.mayPass;
        setResult((last) => ({ url, data: mustRetry && last.url === url ? last.data : undefined, ...outcome }));

        const restMs = Math.max(MIN_REST_MS, (performance.now() - startedAt) * REST_FACTOR);
        await sleep(isSearch && !mustRetry ? restMs : Math.min(restMs, MAX_REST_MS));
        while (!signal.aborted && (document.hidden || (!mustRetry && isStill(seen)))) await sleep(LOOK_MS);
      }
    })();
    return () => controller.abort();
  }, [url, reloads]);

  const isLoading = result.url !== url;
  return { data: result.data, error: isLoading ? undefined : result.error, isLoading };
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
