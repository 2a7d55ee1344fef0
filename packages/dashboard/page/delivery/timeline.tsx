import type { DeliverySummary } from "@querying-webhooks/core";
import type { JSX } from "preact";
import type { Answer } from "../app/client.ts";
import { Card } from "../parts/card.tsx";
import { Code } from "../parts/code.tsx";
import { duration, relative } from "../parts/format.ts";
import { STATES, type Tone } from "../parts/states.ts";
import { Time } from "../parts/time.tsx";

interface Step {
  tone: Tone;
  title: string;
  at: string | null;
  message?: string;
  stack?: string;
}

const ARRIVALS: Record<DeliverySummary["source"], string> = {
  webhook: "Received by webhook",
  poll: "Recovered by polling",
  inbox: "Made for a rejected or missing task",
  batch: "The batch settled",
};

export function Timeline({ delivery }: { delivery: Answer<"delivery"> }): JSX.Element {
  const steps: Step[] = [
    { tone: "quiet", title: ARRIVALS[delivery.source], at: delivery.receivedAt },
    ...delivery.errors.map(
      ({ attempt, at, name, message, stack }): Step =>
        attempt === 0
          ? { tone: "warn", title: "Set aside", at, message }
          : { tone: "bad", title: `Attempt ${attempt}: ${name}`, at, message, stack },
    ),
    { tone: STATES[delivery.state].tone, ...standing(delivery) },
  ];
  return (
    <Card title="Timeline">
      <ol class="timeline">
        {steps.map(({ tone, title, at, message, stack }) => (
          <li key={`${at} ${title}`}>
            <span class={`dot ${tone}`} />
            <div class="spread">
              <strong>{title}</strong>
              {at && <Time at={at} exact />}
            </div>
            {message && <p>{message}</p>}
            {stack && (
              <details>
                <summary>Stack</summary>
                <Code label="Stack" text={stack} />
              </details>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function standing({ state, attempts, startedAt, finishedAt, nextAttemptAt }: DeliverySummary): Omit<Step, "tone"> {
  switch (state) {
    case "pending": {
      const isAhead = nextAttemptAt && Date.parse(nextAttemptAt) > Date.now();
      const message = isAhead ? `Due ${relative(nextAttemptAt)}.` : "Due now, for a process with a callback for it.";
      return { title: `Attempt ${attempts + 1} is next`, at: nextAttemptAt, message };
    }
    case "running":
      return { title: `Attempt ${attempts} is running`, at: startedAt };
    case "done": {
      const took = startedAt && finishedAt ? ` in ${duration(Date.parse(finishedAt) - Date.parse(startedAt))}` : "";
      return { title: `Attempt ${attempts} succeeded${took}`, at: finishedAt };
    }
    case "discarded":
      return { title: "Discarded by an operator", at: finishedAt };
    default:
      return { title: STATES[state].meaning, at: finishedAt };
  }
}
