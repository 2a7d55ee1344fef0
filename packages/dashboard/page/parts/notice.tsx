import type { ComponentChildren, JSX } from "preact";
import type { Tone } from "./states.ts";

interface Props {
  tone: Tone;
  title: string;
  link?: { label: string; href: string };
  children: ComponentChildren;
}

export function Notice({ tone, title, link, children }: Props): JSX.Element {
  return (
    <div class={`notice ${tone}`}>
      <span class="dot" />
      <p>
        <strong>{title}</strong> {children}
      </p>
      {link && <a href={link.href}>{link.label} →</a>}
    </div>
  );
}
