/** Prints a Markdown table, padded so that it also reads well in a terminal. */
export function printTable(title, header, rows) {
  if (rows.length === 0) return;
  const cells = [header, ...rows].map((row) => row.map((cell) => cell ?? "–"));
  const widths = header.map((_, column) => Math.max(3, ...cells.map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  const lines = cells.map(line).toSpliced(1, 0, line(widths.map((width) => "-".repeat(width))));
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

export const kilobytes = (bytes) => `${bytes / 1000} KB`;

/** Each leaves a figure that was not measured undefined. */
const format = (digits, unit, factor = 1) => {
  const { format } = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return (value) => (Number.isFinite(value) ? format(value * factor) + unit : undefined);
};
export const whole = format(0, "");
export const times = format(2, "×");
export const percent = format(0, "%", 100);
export const finePercent = format(2, "%", 100);
export const milliseconds = format(1, " ms");
export const microseconds = format(0, " µs", 1000);
export const megabytes = format(0, " MB");

export const atLeast = (value, target, show) => verdict(value, target, value >= target, `≥ ${show(target)}`);
export const atMost = (value, target, show) => verdict(value, target, value <= target, `≤ ${show(target)}`);

function verdict(value, target, isMet, text) {
  if (!Number.isFinite(target)) return undefined;
  return Number.isFinite(value) ? `${text}: ${isMet ? "met" : "MISSED"}` : text;
}
