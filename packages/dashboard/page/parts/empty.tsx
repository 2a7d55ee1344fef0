import type { ComponentChildren, JSX } from "preact";

export function Empty({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <p class="card empty">
      <strong>{title}</strong>
      {children}
    </p>
  );
}
