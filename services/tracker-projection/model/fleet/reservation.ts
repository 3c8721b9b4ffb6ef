import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { JobRow, RunRow } from "../rows/fleet.js";
import { timeOfMs } from "../time.js";

/** An idle worker takes a job at once. This leaves time for one that is restarting. */
const RESERVATION_MS = 2 * 60_000;

/** Keeps a job for the machine of its last run, because its files and its conversation are there. */
export function decideReservation(
  { job: { job }, run }: Readonly<{ job: JobRow; run: RunRow | undefined }>,
  now: number,
): EventBody[] {
  const host = run?.run.host;
  if (!host) return [];
  const value = { job_id: job.id, issue_id: job.issue_id, host, until: timeOfMs(now + RESERVATION_MS) };
  return [{ $case: "job_reserved", value }];
}
