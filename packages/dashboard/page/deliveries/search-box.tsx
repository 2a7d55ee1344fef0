import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../app/live.ts";

/** Long enough that a search, which can read every payload, waits for a whole word. */
const TYPING_PAUSE_MS = 500;

export function SearchBox({ search, onSearch }: { search: string; onSearch(search: string): void }): JSX.Element {
  const { reload } = useLive();
  const [draft, setDraft] = useState(search);
  const wanted = draft.trim();
  const latest = useRef(onSearch);
  latest.current = onSearch;

  useEffect(() => setDraft((draft) => (draft.trim() === search ? draft : search)), [search]);
  useEffect(() => {
    const timer = wanted === search ? undefined : setTimeout(() => latest.current(wanted), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted, search]);

  return (
    <label class="search">
      Search
      <input
        type="search"
        placeholder="An id, a key or any text in the payload"
        maxLength={500}
        spellcheck={false}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && (wanted === search ? reload() : onSearch(wanted))}
      />
    </label>
  );
}
