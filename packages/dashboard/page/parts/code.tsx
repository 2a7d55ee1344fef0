import type { JSX } from "preact";
import { LongText } from "./long-text.tsx";

export function Code({ label, text }: { label: string; text: string }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must be able to reach it.
    <figure class="code-block" tabIndex={0} aria-label={label}>
      <pre>
        <LongText text={text} />
      </pre>
    </figure>
  );
}
