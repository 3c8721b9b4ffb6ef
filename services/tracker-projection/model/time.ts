import { ZERO_TIME } from "../../../libs/domain/issues/read-time.js";

/** Issue times are text, because beads keeps nanoseconds and the order of ready work can hang on them. */

/** A form of a UTC time that sorts as text. An empty time sorts with the oldest. */
export function sortableTime(utc: string): string {
  const time = utc || ZERO_TIME;
  return `${time.slice(0, 19)}.${time.slice(20, -1).padEnd(9, "0")}`;
}

export function timeOfMs(ms: number): string {
  return new Date(ms).toISOString();
}

export function timeOfMicroseconds(microseconds: number): string {
  const rest = microseconds % 1000;
  const time = timeOfMs((microseconds - rest) / 1000);
  return rest === 0 ? time : `${time.slice(0, -1)}${String(rest).padStart(3, "0")}Z`;
}
