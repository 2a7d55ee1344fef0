import { useEffect, useState } from "preact/hooks";

export type Params = Record<string, string | number | null | undefined>;
export type View = "overview" | "deliveries" | "delivery" | "batches" | "batch";

/** All that the page shows is named by its fragment: `#/deliveries?state=dead`. */
export interface Route {
  view: string;
  params: Record<string, string>;
}

export type ViewProps = Pick<Route, "params">;

/** Leaves out what is empty. */
export function toQuery(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}

export function href(view: View, params: Params = {}): string {
  const query = toQuery(params);
  return `#/${view}${query && `?${query}`}`;
}

function currentRoute(): Route {
  const [, view, query] = /^#\/([^?]*)(.*)/s.exec(location.hash) ?? [];
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
