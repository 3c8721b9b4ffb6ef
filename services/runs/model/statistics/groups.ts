import { clipEnd } from "../../../../libs/common/text/clip.js";
import { invalid } from "../../../../libs/contracts/arguments.js";
import { readDuration } from "../../../../libs/contracts/duration.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { readTimeOrDate } from "../../../../libs/domain/issues/read-time.js";
import type { Dimension } from "../../../../libs/domain/runs/statistics.js";

/** The issue that work was for, as it was at that time. */
export interface Subject {
  readonly type: string;
  readonly labels: readonly string[];
  readonly epic: string;
}

/** The total is stored as one more dimension, with one group. */
export type Group = readonly [dimension: Dimension | "total", name: string];

const DAY_MS = 86_400_000;
/** An index entry has a size limit, and an imported label has none. */
const MAX_NAME_LENGTH = 500;

export function groupsOf(
  { runner, model }: Readonly<{ runner: string; model: string }>,
  subject: Subject,
  time: number,
): Group[] {
  const labels = subject.labels.length > 0 ? [...new Set(subject.labels)] : [""];
  const monday = time - ((new Date(time).getUTCDay() + 6) % 7) * DAY_MS;
  const groups: Group[] = [
    ["total", ""],
    ["runner", runner],
    ["model", model],
    ["type", subject.type],
    ["epic", subject.epic],
    ["week", dayOf(monday)],
    ...labels.map((label): Group => ["label", label]),
  ];
  return groups.map(([dimension, name]) => [dimension, clipEnd(name, MAX_NAME_LENGTH)]);
}

export const ALL_TIME = "all";

/** Each group has sums for all time, each month and each day, so a read adds up few rows however many runs there are. */
export function periodsOf(time: number): string[] {
  const day = dayOf(time);
  return [ALL_TIME, `month ${day.slice(0, 7)}`, `day ${day}`];
}

/** The ranges of periods that together cover the time from this day on: the rest of its month, and the later months. */
export function rangesSince(day: string): [first: string, last: string][] {
  const month = day.slice(0, 7);
  return [
    [`day ${day}`, `day ${month}-31`],
    [`month ${month}-later`, "month 9999"],
  ];
}

/** Returns the first day that counts, or an empty string for all days. */
export function readSince(given: string, now: number): string {
  const text = given.trim();
  if (text === "") return "";
  const time = readTimeOrDate(text);
  if (time) return time.slice(0, 10);
  // A bare number could be a year, so a duration needs a unit.
  const ms = /^\d+$/.test(text) ? undefined : readDuration(text);
  if (ms === undefined)
    throw invalid("since", `is ${quote(text)}: write a date like 2030-01-31, or a time ago like 30d`);
  return dayOf(Math.max(0, now - ms));
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
