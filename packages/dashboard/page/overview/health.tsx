import type { Stats } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { href } from "../app/route.ts";
import { ageMs, clip, duration, plural, relative } from "../parts/format.ts";
import { Notice } from "../parts/notice.tsx";

const OLD_BACKLOG_MS = 15 * 60_000;
/** The count of wrong secrets is never reset, so it stops being a fault once they have ceased for a day. */
const RECENT_MS = 24 * 3_600_000;

/** Says whether anything needs the operator, worst first. */
export function Health({ stats }: { stats: Stats }): JSX.Element {
  const { counts, pause, oldestPendingAt, lastWrongSecretAt } = stats;
  const show = (state: string): { label: string; href: string } => ({
    label: `Show ${state}`,
    href: href("deliveries", { state }),
  });

  const faults = [
    pause && (
      <Notice key="pause" tone="bad" title={`Sending was paused ${relative(pause.since)}.`}>
        The provider refuses the whole account. Mend the key or the credits, and it resumes by itself.
        <span class="cause">{clip([pause.code, pause.message].filter(Boolean).join(": "), 500)}</span>
      </Notice>
    ),
    counts.dead > 0 && (
      <Notice
        key="dead"
        tone="bad"
        title={`${plural(counts.dead, "delivery is", "deliveries are")} dead.`}
        link={show("dead")}
      >
        Read why, mend the cause, and replay.
      </Notice>
    ),
    lastWrongSecretAt && ageMs(lastWrongSecretAt) < RECENT_MS && (
      <Notice key="secret" tone="warn" title={`${plural(stats.wrongSecret, "request")} came to an old secret.`}>
        The last was {relative(lastWrongSecretAt)}. Paid results may be going to an old URL: add its secret to{" "}
        <code>QUERYING_WEBHOOKS_SECRET</code>, after a comma.
      </Notice>
    ),
    oldestPendingAt && ageMs(oldestPendingAt) > OLD_BACKLOG_MS && (
      <Notice
        key="backlog"
        tone="warn"
        title={`The oldest pending delivery arrived ${duration(ageMs(oldestPendingAt))} ago.`}
        link={show("pending")}
      >
        Its callback keeps throwing, or no process with callbacks is keeping up.
      </Notice>
    ),
  ].filter(Boolean);

  if (faults.length > 0) return <div class="notices">{faults}</div>;
  return stats.lastWebhookAt || Object.values(counts).some(Boolean) ? (
    <Notice tone="good" title="Healthy.">
      Nothing is dead, and no backlog is growing old.
    </Notice>
  ) : (
    <Notice tone="busy" title="Waiting for the first delivery.">
      Give the provider the URL from <code>inbox.url(base)</code>, or try it with{" "}
      <code>npx querying-webhooks send URL</code>.
    </Notice>
  );
}
