import type { Stats } from "@querying-webhooks/core";
import { UNIT_MS } from "../options/values.ts";
import { age, deliveries, plural } from "../terminal/format.ts";
import type { Finding } from "./finding.ts";

const LONG_WAIT_MS = UNIT_MS.h;

/** What an operator should know, though new deliveries get through. */
export function concernsIn({ counts, pause, wrongSecret, lastWrongSecretAt, oldestPendingAt }: Stats): Finding[] {
  const notes: Finding[] = [];
  const note = (message: string, fix: string): number => notes.push({ level: "note", message, fix });

  if (counts.dead > 0) {
    note(
      `${plural(counts.dead, "delivery is", "deliveries are")} dead.`,
      "See why with `list --state dead`, mend the callback, then `replay --state dead`.",
    );
  }
  if (oldestPendingAt && Date.now() - Date.parse(oldestPendingAt) > LONG_WAIT_MS) {
    note(
      `The backlog is ${deliveries(counts.pending)}, and the oldest arrived ${age(oldestPendingAt)}.`,
      "Look for errors with `list --state pending`, and check that a process with onCompleted is running.",
    );
  }
  if (pause) {
    note(
      `Sending paused ${age(pause.since)}: ${[pause.code, pause.message].filter(Boolean).join(": ")}`,
      "Mend the API key or add credits at the provider. Sending then resumes by itself.",
    );
  }
  if (lastWrongSecretAt) {
    note(
      `${plural(wrongSecret, "request")} came with an old or wrong secret, the last ${age(lastWrongSecretAt)}.`,
      "Add the old secret to QUERYING_WEBHOOKS_SECRET after a comma, and fetch what was lost with `reconcile`.",
    );
  }
  return notes;
}
