import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.tsx";

/** Indenting deeply nested JSON can make it a thousand times as long. */
const MAX_INDENTED_LENGTH = 200_000;

export function Json({ label, value }: { label: string; value: unknown }): JSX.Element {
  const text = useMemo(() => {
    const compact = JSON.stringify(value);
    return compact.length > MAX_INDENTED_LENGTH ? compact : JSON.stringify(value, null, 2);
  }, [value]);
  return <Code label={label} text={text} />;
}
