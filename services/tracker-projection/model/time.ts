import { ZERO_TIME } from "../../../libs/domain/issues/read-time.js";

/** Issue times are stored as text, because beads keeps nanoseconds and they can decide the order of ready work. */

/** Pads a UTC time so that it sorts as text. An empty time sorts first. */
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
