import { type Line, line, type Span, safeText, spansOf, styled } from "./output.ts";

const GAP = 2;
/** A longer cell pushes its own row aside, and not the whole table. */
const MAX_COLUMN_WIDTH = 48;
const MIN_LAST_WIDTH = 20;
const MAX_LAST_WIDTH = 200;

/** Lines up cells. The last column is for prose, and is cut to fit a terminal. Ids are never cut. */
export function table(headings: string[], rows: Span[][]): Line[] {
  const all = [headings.map((heading) => styled("bold", heading)), ...rows];
  const widths = widthsOf(all);
  return all.map((cells) => tableRow(cells, widths));
}

export function tableRow(cells: Span[], widths: number[]): Line {
  const spans = padded(cells.slice(0, -1), widths);
  const taken = spans.reduce((sum, span) => sum + safeText(span).length, 0);
  const room = process.stdout.columns ? Math.max(process.stdout.columns - taken, MIN_LAST_WIDTH) : MAX_LAST_WIDTH;
  const last = cut(cells.at(-1) ?? "", room);
  return safeText(last) === "" ? line(...spans.slice(0, -1)) : line(...spans, last);
}

/** Labels and their values. One with no value is left out. */
export function facts(pairs: [label: string, value: Span | null | undefined | false][]): Line[] {
  const rows = pairs.flatMap(([label, value]) => (value ? [[styled("dim", label), value] as [Span, Span]] : []));
  const widths = widthsOf(rows);
  return rows.map(([label, value]) => line(...padded([label], widths), value));
}

export function section(title: string, lines: Line[]): Line[] {
  if (lines.length === 0) return [];
  const indent = (content: Line): Line => line("  ", ...spansOf(content));
  return ["", line(styled("bold", title)), ...lines.map(indent)];
}

function widthsOf(rows: Span[][]): number[] {
  const widths: number[] = [];
  for (const cells of rows) {
    for (const [column, cell] of cells.entries()) {
      widths[column] = Math.max(widths[column] ?? 0, Math.min(safeText(cell).length, MAX_COLUMN_WIDTH));
    }
  }
  return widths;
}

function padded(cells: Span[], widths: number[]): Span[] {
  return cells.flatMap((cell, column) => [
    cell,
    " ".repeat(Math.max((widths[column] ?? 0) - safeText(cell).length, 0) + GAP),
  ]);
}

function cut(cell: Span, width: number): Span {
  const whole = safeText(cell);
  const text = whole.length > width ? `${whole.slice(0, width - 1).toWellFormed()}…` : whole;
  return typeof cell === "string" ? text : { ...cell, text };
}
