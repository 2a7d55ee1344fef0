import type { DeliverySummary } from "@querying-webhooks/core";
import type { JSX } from "preact";
import { href, type Route } from "../app/route.ts";
import { Badge } from "../parts/badge.tsx";
import { clip } from "../parts/format.ts";
import { Time } from "../parts/time.tsx";

interface Props {
  rows: DeliverySummary[];
  /** Carried to the delivery's view, for the way back. */
  params: Route["params"];
  selected: DeliverySummary[];
  onSelect(selected: DeliverySummary[]): void;
}

export function DeliveryTable({ rows, params, selected, onSelect }: Props): JSX.Element {
  return (
    <table class="deliveries">
      <thead>
        <tr>
          <td class="pick">
            <input
              type="checkbox"
              aria-label="Select all shown"
              checked={selected.length === rows.length}
              indeterminate={selected.length > 0 && selected.length < rows.length}
              onChange={(event) => onSelect(event.currentTarget.checked ? rows : [])}
            />
          </td>
          <th class="state">State</th>
          <th>Task</th>
          <th class="engine wide">Engine</th>
          <th class="key wide">Key</th>
          <th class="attempts number wide">Attempts</th>
          <th class="when number wide">Received</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.id}>
            <td class="pick">
              <input
                type="checkbox"
                aria-label={`Select ${clip(row.taskId)}`}
                checked={selected.includes(row)}
                onChange={() =>
                  onSelect(selected.includes(row) ? selected.filter((item) => item !== row) : [...selected, row])
                }
              />
            </td>
            <td>
              <Badge state={row.state} />
            </td>
            <td>
              <a class="code" href={href("delivery", { ...params, id: row.id })}>
                {clip(row.taskId)}
              </a>
              <small class="narrow">
                {row.taskType && `${row.taskType} · `}
                <Time at={row.receivedAt} />
              </small>
              {noteOn(row) && <small title={noteOn(row)}>{noteOn(row)}</small>}
            </td>
            <td class="wide">{row.taskType}</td>
            <td class="wide muted">{clip(row.idempotencyKey ?? "")}</td>
            <td class="number wide">{row.attempts}</td>
            <td class="number wide muted">
              <Time at={row.receivedAt} exact />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function noteOn({ state, status, source, lastError }: DeliverySummary): string | undefined {
  if (lastError && state !== "done") return clip(lastError);
  if (source === "batch") return "The end of a batch";
  if (source === "inbox") return "The task was rejected or is missing";
  if (status === "FAILED") return "The task failed at the provider";
  return source === "poll" ? "Recovered by polling" : undefined;
}
