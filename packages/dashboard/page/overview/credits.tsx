import type { Stats } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { href } from "../app/route.ts";
import { Card } from "../parts/card.tsx";
import { count, plural, share } from "../parts/format.ts";

const MAX_ENGINES = 8;

export function Credits({ stats }: { stats: Stats }): JSX.Element {
  const engines = Object.entries(stats.creditsByTaskType)
    .filter(([, credits]) => credits > 0)
    .sort(([, a], [, b]) => b - a);
  const most = engines[0]?.[1] ?? 0;
  const rest = engines.slice(MAX_ENGINES);
  return (
    <Card title="Credits by engine" tools={<span class="muted">{count(stats.creditsCharged)} in all</span>}>
      {engines.length === 0 && <p class="muted">No credits have been charged yet.</p>}
      <ul class="credits">
        {engines.slice(0, MAX_ENGINES).map(([taskType, credits]) => (
          <li key={taskType}>
            {taskType ? <a href={href("deliveries", { taskType })}>{taskType}</a> : <span>Unknown</span>}
            <span class="bar">
              <span class="busy" style={{ width: share(credits, most) }} />
            </span>
            <span class="number">{count(credits)}</span>
          </li>
        ))}
      </ul>
      {rest.length > 0 && (
        <p class="muted">
          And {count(rest.reduce((sum, [, credits]) => sum + credits, 0))} on {plural(rest.length, "other engine")}.
        </p>
      )}
    </Card>
  );
}
