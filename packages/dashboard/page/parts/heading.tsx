import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";

interface Props {
  title: string;
  /** Whether the title is an id. */
  isCode?: boolean;
  back?: { label: string; href: string };
  children?: ComponentChildren;
}

/** For when what had the focus is about to go. */
export function focusHeading(): void {
  document.querySelector("h1")?.focus({ preventScroll: true });
}

/** A view's title. A new view starts at its top, for the eye and the keyboard alike. */
export function Heading({ title, isCode, back, children }: Props): JSX.Element {
  useEffect(() => {
    document.title = `${title} · querying-webhooks`;
    scrollTo(0, 0);
    focusHeading();
  }, [title]);
  return (
    <div class="heading">
      {back && (
        <a class="back" href={back.href}>
          ← {back.label}
        </a>
      )}
      <h1 tabIndex={-1} class={isCode ? "code" : undefined}>
        {title}
      </h1>
      {children}
    </div>
  );
}
