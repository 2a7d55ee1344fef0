import type { JSX } from "preact";
import { href, type Route, type View } from "../app/route.ts";

interface Props {
  view: View;
  params: Route["params"];
  nextCursor: string | null;
}

export function Pager({ view, params, nextCursor }: Props): JSX.Element | null {
  if (!params.cursor && !nextCursor) return null;
  const link = (label: string, cursor: string | null): JSX.Element => (
    <a class="button" href={href(view, { ...params, cursor })} onClick={() => scrollTo(0, 0)}>
      {label}
    </a>
  );
  return (
    <nav class="pager" aria-label="Pages">
      {params.cursor && link("First page", null)}
      {nextCursor && link("Next page", nextCursor)}
    </nav>
  );
}
