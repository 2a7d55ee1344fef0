import type { Stats } from "@querying-webhooks/core";
import { printable } from "@querying-webhooks/core/internal";

export const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** Task types come from payloads, and each label value is a series that Prometheus must keep. */
const MAX_TASK_TYPES = 20;
const MAX_LABEL_LENGTH = 64;

type Samples = [labels: string, value: number][];

/** The inbox's totals in Prometheus's text format. Every process on one database reports the same. */
export function metrics(stats: Stats, now: number, redact: (text: string) => string): string {
  const { counts, oldestPendingAt, lastWebhookAt } = stats;
  return [
    family(
      "deliveries",
      "Stored deliveries, by state.",
      Object.entries(counts).map(([state, count]) => [label("state", state), count]),
    ),
    family(
      "oldest_pending_age_seconds",
      "How long ago the oldest pending delivery arrived, or 0 with none.",
      oldestPendingAt ? Math.max(0, now - Date.parse(oldestPendingAt)) / 1000 : 0,
    ),
    family(
      "last_webhook_timestamp_seconds",
      "When the last webhook arrived, or 0 before the first.",
      lastWebhookAt ? Date.parse(lastWebhookAt) / 1000 : 0,
    ),
    family("open_tasks", "Members of batches whose callbacks have not ended.", stats.openTasks),
    family("unsent_tasks", "Tasks that wait to be sent to the provider.", stats.unsentTasks),
    family("sending_paused", "1 while the provider refuses the whole account.", stats.pause ? 1 : 0),
    family("redeliveries_total", "Webhooks for a delivery that was already stored.", stats.redeliveries),
    family("recovered_by_poll_total", "Results that were fetched because no webhook came.", stats.recoveredByPoll),
    family("wrong_secret_total", "Requests to a secret that is not this inbox's.", stats.wrongSecret),
    family("credits_charged_total", "Credits charged, duplicates included.", stats.creditsCharged),
    // Not a counter: the sum of the rest falls when a type joins the costliest.
    family(
      "task_type_credits",
      `Credits charged for the ${MAX_TASK_TYPES} costliest task types, and for the rest together.`,
      creditsByType(stats, redact),
    ),
  ].join("");
}

function family(shortName: string, help: string, value: number | Samples): string {
  const name = `querying_webhooks_${shortName}`;
  const samples: Samples = typeof value === "number" ? [["", value]] : value;
  const lines = samples.map(([labels, sample]) => `${name}${labels} ${sample}\n`).join("");
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines}`;
}

function label(name: string, value: string): string {
  const short = printable(value).slice(0, MAX_LABEL_LENGTH).toWellFormed();
  return `{${name}="${short.replace(/["\\]/g, "\\$&")}"}`;
}

function creditsByType({ creditsByTaskType }: Stats, redact: (text: string) => string): Samples {
  // Two types can come to one label, and Prometheus refuses a repeated series.
  const sums = new Map<string, number>();
  const costliestFirst = Object.entries(creditsByTaskType).sort(([, a], [, b]) => b - a);
  for (const [rank, [type, credits]] of costliestFirst.entries()) {
    const labels = label("task_type", rank < MAX_TASK_TYPES ? redact(type) || "unknown" : "other");
    sums.set(labels, (sums.get(labels) ?? 0) + credits);
  }
  return [...sums];
}
