import type { Delivery } from "@querying-webhooks/core";
import { stringify } from "csv-stringify/sync";
import { safeText } from "./terminal/output.ts";

const COLUMNS = [
  ...["taskId", "state", "status", "taskType", "idempotencyKey", "batchId", "attempts", "creditsCharged"],
  ...["receivedAt", "finishedAt", "lastError", "text", "context", "payload"],
];

/** Wider than the library's `escape_formulas`, since a spreadsheet may trim a cell before it looks for a formula. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;

export const CSV_HEADER: string = stringify([COLUMNS]);

export function toCsvRow(delivery: Delivery): string {
  const response = delivery.status === "COMPLETED" ? delivery.payload?.response : undefined;
  const row = {
    ...delivery,
    text: response?.text ?? response?.aioverview?.text,
    context: JSON.stringify(delivery.context),
    payload: delivery.body ?? JSON.stringify(delivery.payload),
  };
  return stringify([row], {
    columns: COLUMNS,
    cast: { string: toCell, object: (value) => toCell(JSON.stringify(value)) },
    // In many locales a spreadsheet also splits at a semicolon.
    quoted_match: ";",
  });
}

/** Keeps the line breaks, tabs and direction marks of an answer, and no other control character. */
function toCell(text: string): string {
  const cell = text.replaceAll("\r\n", "\n").replace(/[^\n\t\u200e\u200f]+/g, safeText);
  return FORMULA.test(text) ? `'${cell}` : cell;
}
