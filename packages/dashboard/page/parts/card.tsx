import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, tools, children }: Props): JSX.Element {
  return (
    <section class="card">
      <div class="card-top">
        <h2>{title}</h2>
        {tools}
      </div>
      {children}
    </section>
  );
}
