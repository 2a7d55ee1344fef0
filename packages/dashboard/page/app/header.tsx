import type { JSX } from "preact";
import { count } from "../parts/format.ts";
import { href, type View } from "./route.ts";

interface Props {
  view: string;
  dead: number;
  status: "Live" | "Paused" | "Offline";
  onToggle(): void;
}

const TABS: { label: string; views: [View, ...View[]] }[] = [
  { label: "Overview", views: ["overview"] },
  { label: "Deliveries", views: ["deliveries", "delivery"] },
  { label: "Batches", views: ["batches", "batch"] },
];
const TONES = { Live: "good", Paused: "quiet", Offline: "bad" };

export function Header({ view, dead, status, onToggle }: Props): JSX.Element {
  const hint = status === "Paused" ? "Resume live updates" : "Pause live updates";
  return (
    <header class="top">
      <span class="brand">
        <img src="?asset=icon.svg" alt="" width="22" height="22" />
        querying-webhooks
      </span>
      <nav aria-label="Main">
        {TABS.map(({ label, views }) => (
          <a key={label} href={href(views[0])} aria-current={views.includes(view as View) ? "page" : undefined}>
            {label}
            {views[0] === "deliveries" && dead > 0 && <span class="badge bad">{count(dead)} dead</span>}
          </a>
        ))}
      </nav>
      <button type="button" class="plain" title={hint} onClick={onToggle}>
        <span class={`dot ${TONES[status]}`} />
        {status}
      </button>
    </header>
  );
}
