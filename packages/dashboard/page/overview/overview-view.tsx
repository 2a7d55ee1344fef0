import type { JSX } from "preact";
import { useLive } from "../app/live.ts";
import type { ViewProps } from "../app/route.ts";
import { Card } from "../parts/card.tsx";
import { Facts } from "../parts/facts.tsx";
import { ageMs, count, duration } from "../parts/format.ts";
import { Heading } from "../parts/heading.tsx";
import { Time } from "../parts/time.tsx";
import { ActivityChart, toRange } from "./activity-chart.tsx";
import { Credits } from "./credits.tsx";
import { Health } from "./health.tsx";
import { StateTiles } from "./state-tiles.tsx";

export function OverviewView({ params }: ViewProps): JSX.Element {
  const { overview, error } = useLive();
  const { stats, activity } = overview;
  return (
    <>
      <Heading title="Overview" />
      {!error && <Health stats={stats} />}
      <StateTiles counts={stats.counts} />
      <ActivityChart activity={activity} range={toRange(params.range)} />
      <div class="halves">
        <Card title="Flow">
          <Facts
            facts={{
              "Age of the backlog": stats.oldestPendingAt ? duration(ageMs(stats.oldestPendingAt)) : "No backlog",
              "Last webhook": stats.lastWebhookAt ? <Time at={stats.lastWebhookAt} /> : "None yet",
              "Open tasks": count(stats.openTasks),
              "Tasks not yet sent": count(stats.unsentTasks),
              "Recovered by polling": count(stats.recoveredByPoll),
              Redeliveries: count(stats.redeliveries),
              "Requests to an old secret": stats.wrongSecret > 0 && count(stats.wrongSecret),
            }}
          />
        </Card>
        <Credits stats={stats} />
      </div>
    </>
  );
}
