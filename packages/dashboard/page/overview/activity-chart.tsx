import type { Activity } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Range } from "../../src/api.ts";
import { href } from "../app/route.ts";
import { Card } from "../parts/card.tsx";
import { Chips } from "../parts/chips.tsx";
import { count, share } from "../parts/format.ts";

const RANGES: Record<Range, string> = { "1h": "Hour", "24h": "Day", "7d": "Week" };
const TONES = { received: "busy", done: "good", retried: "warn", dead: "bad" } as const;
const SERIES = Object.keys(TONES) as (keyof typeof TONES)[];
const LABEL_EVERY = 6;

export function toRange(param = ""): Range {
  return Object.hasOwn(RANGES, param) ? (param as Range) : "24h";
}

/** A round, even number that is at least `most`. */
function ceiling(most: number): number {
  const step = Math.max(2, 10 ** Math.floor(Math.log10(most)));
  return Math.max(2, Math.ceil(most / step) * step);
}

/** Each period has a bar of arrivals, and beside it a stack of outcomes. */
export function ActivityChart({ activity, range }: { activity: Activity[]; range: Range }): JSX.Element {
  const [pointedAt, setPointedAt] = useState<string>();
  const pointed = activity.find(({ at }) => at === pointedAt);
  const top = ceiling(
    Math.max(...activity.flatMap(({ received, done, retried, dead }) => [received, done + retried + dead])),
  );
  const clock = new Intl.DateTimeFormat(undefined, {
    weekday: range === "7d" ? "short" : undefined,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  const bar = (period: Activity, name: keyof typeof TONES): JSX.Element | false =>
    period[name] > 0 && <span class={TONES[name]} style={{ height: share(period[name], top) }} />;
  const choices = Object.entries(RANGES).map(([value, label]) => ({ value, label }));

  return (
    <Card
      title="Arrivals and outcomes"
      tools={<Chips label="Range" current={range} choices={choices} hrefOf={(range) => href("overview", { range })} />}
    >
      <ul class="legend">
        {SERIES.map((name) => (
          <li key={name}>
            <span class={`dot ${TONES[name]}`} />
            <strong>{count((pointed ? [pointed] : activity).reduce((sum, period) => sum + period[name], 0))}</strong>
            {name}
          </li>
        ))}
        {pointed && <li class="period">from {clock.format(new Date(pointed.at))}</li>}
      </ul>
      <div class="chart" role="img" aria-label="Bar chart of the totals above, over time">
        <div class="scale">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{count(value)}</span>
          ))}
        </div>
        <div class="plot" onPointerLeave={() => setPointedAt(undefined)}>
          {activity.map((period, index) => (
            <div key={period.at} onPointerEnter={() => setPointedAt(period.at)}>
              <div>{bar(period, "received")}</div>
              <div>
                {bar(period, "dead")}
                {bar(period, "retried")}
                {bar(period, "done")}
              </div>
              {index % LABEL_EVERY === 0 && <small>{clock.format(new Date(period.at))}</small>}
            </div>
          ))}
        </div>
      </div>
    </Card>
  );
}
