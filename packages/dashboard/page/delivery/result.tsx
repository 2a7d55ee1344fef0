import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Answer } from "../app/client.ts";
import { Card } from "../parts/card.tsx";
import { Code } from "../parts/code.tsx";
import { LongText } from "../parts/long-text.tsx";
import { readAnswer, readFailure } from "./read-answer.ts";
import { Sources } from "./sources.tsx";

/** What the delivery holds, laid out for reading. */
export function Result({ delivery, search }: { delivery: Answer<"delivery">; search?: string }): JSX.Element {
  const { payload, body, status, source } = delivery;
  const { text, sources, hasNoOverview } = useMemo(() => readAnswer(payload), [payload]);
  const note = (title: string, message: string): JSX.Element => (
    <Card title={title}>
      <p class="muted">{message}</p>
    </Card>
  );
  const prose = (title: string, text: string): JSX.Element => (
    <Card title={title}>
      <p class="prose" dir="auto">
        <LongText text={text} search={search} />
      </p>
    </Card>
  );

  if (body) {
    return (
      <Card title="Body">
        <Code label="Body" text={body} />
      </Card>
    );
  }
  if (payload === undefined) {
    return delivery.state === "invalid"
      ? note("Body", "No body was kept. The timeline says what was wrong with it.")
      : note(
          "Answer",
          "The payload has been pruned, so it cannot be read or replayed. retentionMs sets how long it stays.",
        );
  }
  if (source === "batch") {
    return note("End of a batch", "This is the run of onBatchSettled, and the raw JSON has its counts.");
  }
  if (status === "FAILED") return prose("Why the task failed", readFailure(payload));

  const whyNoText = hasNoOverview
    ? "Google showed no AI overview for this query."
    : "This payload has no answer text. The raw JSON has all that it holds.";
  return (
    <>
      {text ? prose("Answer", text) : note("Answer", whyNoText)}
      {sources.length > 0 && <Sources sources={sources} />}
    </>
  );
}
