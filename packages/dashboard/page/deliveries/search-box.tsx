import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../app/live.ts";

/** Long enough that a search, which can read every payload, waits for a whole word. */
const TYPING_PAUSE_MS = 500;

export function SearchBox({ search, onSearch }: { search: string; onSearch(search: string): void }): JSX.Element {
  const { reload } = useLive();
  const [draft, setDraft] = useState(search);
  const wanted = draft.trim();
  const sent = useRef(search);
  const send = useRef(() => {});
  send.current = (): void => {
    sent.current = wanted;
    onSearch(wanted);
  };

  // Only a search from elsewhere, such as the Back button, may replace what is being typed.
  useLayoutEffect(() => {
    if (search !== sent.current) setDraft(search);
    sent.current = search;
  }, [search]);
  useEffect(() => {
    const timer = wanted === search ? undefined : setTimeout(() => send.current(), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted, search]);

  return (
    <label class="search">
      Search
      <input
        type="search"
        placeholder="An id, a key or any payload text"
        maxLength={500}
        spellcheck={false}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && (wanted === search ? reload() : send.current())}
      />
    </label>
  );
}
