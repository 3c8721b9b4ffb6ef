import type { Style } from "./style.js";
import { displayWidth, truncateToWidth } from "./width.js";

const GAP = "  ";
const MIN_LAST_COLUMN_WIDTH = 24;

interface TableLayout {
  readonly headings?: readonly string[];
  readonly indent?: string;
  /** Lets the last column run past the terminal's edge instead of being truncated. */
  readonly whole?: boolean;
}

/** Aligns rows of one-line cells. A column that is empty in every row is left out. */
export function table(
  rows: readonly (readonly string[])[],
  style: Style,
  { headings, indent = "", whole = false }: TableLayout = {},
): string[] {
  const [first] = rows;
  if (!first) return [];
  const used = first.map((_cell, column) => rows.some((row) => row[column]));
  const all = [...(headings ? [headings.map(style.dim)] : []), ...rows].map((row) =>
    row.filter((_cell, column) => used[column]),
  );
  const widths = (all[0] ?? [])
    .slice(0, -1)
    .map((_cell, column) => all.reduce((widest, row) => Math.max(widest, displayWidth(row[column] ?? "")), 0));
  const taken = widths.reduce((sum, width) => sum + width + GAP.length, indent.length);
  const room = whole ? Number.POSITIVE_INFINITY : Math.max(MIN_LAST_COLUMN_WIDTH, style.columns - taken);
  const fit = (cell: string, column: number): string => {
    const width = widths[column];
    if (width !== undefined) return cell + " ".repeat(width - displayWidth(cell));
    return Number.isFinite(room) ? truncateToWidth(cell, room) : cell;
  };
  return all.map((row) => `${indent}${row.map(fit).join(GAP)}`.trimEnd());
}
