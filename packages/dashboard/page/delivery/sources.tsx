import type { JSX } from "preact";
import { Card } from "../parts/card.tsx";
import { clip, count } from "../parts/format.ts";
import type { Source } from "./read-answer.ts";

const MAX_SOURCES = 200;

export function Sources({ sources }: { sources: Source[] }): JSX.Element {
  return (
    <Card title="Sources">
      <ol class="sources">
        {sources.slice(0, MAX_SOURCES).map(({ label, url, link }, index) => (
          <li key={index}>
            {link ? (
              <a href={link} target="_blank" rel="noopener noreferrer">
                {clip(label || url)}
              </a>
            ) : (
              clip(label || url)
            )}
            {label && <small>{clip(url)}</small>}
          </li>
        ))}
      </ol>
      {sources.length > MAX_SOURCES && (
        <p class="muted">And {count(sources.length - MAX_SOURCES)} more in the raw JSON.</p>
      )}
    </Card>
  );
}
