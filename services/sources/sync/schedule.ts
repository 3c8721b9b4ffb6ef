import type { SourceConfig } from "../../../libs/server/config/sources.js";
import type { SourceRow } from "../store/tables.js";

type Timing = Pick<SourceConfig, "interval" | "full_interval">;

/** A failure waits as long as a success does. */
export function isReadDue({ succeeded_at, failed_at }: SourceRow, { interval }: Timing, now: number): boolean {
  return now >= Math.max(succeeded_at, failed_at) + interval;
}

export function isFullReadDue({ full_read_at }: SourceRow, { full_interval }: Timing, now: number): boolean {
  return full_read_at === 0 || now >= full_read_at + full_interval;
}
