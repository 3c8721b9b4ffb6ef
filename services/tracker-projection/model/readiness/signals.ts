import type { IssueRow, TallyName } from "../rows/issue.js";

/**
 * Issues affect each other through signals that travel along edges. For example, an open issue sends a signal to each
 * issue that it blocks. The receiver counts its signals in a tally, which is stored in its row. So an issue's state can
 * be computed without loading its neighbours, and an event only costs work for the signals that it changes.
 *
 * A signal has a level, and lower is stronger. The level is a priority from 0 to 4, or 0 for a plain "yes".
 */
export type Level = number;

export const NO_SIGNAL: Level = 5;
const LEVELS: readonly Level[] = [0, 1, 2, 3, 4];

export function strongest(issue: IssueRow, tally: TallyName): Level {
  const level = issue.tallies[tally]?.findIndex((count) => count > 0) ?? -1;
  return level === -1 ? NO_SIGNAL : level;
}

export function hasSignal(issue: IssueRow, tally: TallyName): boolean {
  return strongest(issue, tally) !== NO_SIGNAL;
}

/** Updates a tally after one sender's signal has changed its level. Trailing zeros and empty tallies are not stored. */
export function withSignalChange(issue: IssueRow, tally: TallyName, from: Level, to: Level): IssueRow {
  const { [tally]: old, ...others } = issue.tallies;
  const counts = LEVELS.map((level) => (old?.[level] ?? 0) + Number(level === to) - Number(level === from));
  const length = counts.findLastIndex((count) => count > 0) + 1;
  return { ...issue, tallies: length > 0 ? { [tally]: counts.slice(0, length), ...others } : others };
}
