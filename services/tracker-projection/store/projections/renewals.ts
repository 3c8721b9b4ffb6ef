import { withReadiness } from "../../model/readiness/ready.js";
import type { RunRow } from "../../model/rows/fleet.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";

/** Heartbeats are most of a busy repository's events, so they store only the old expiry, and no copy of a row. */
export function isRenewal({ body }: TrackerEvent): boolean {
  return body.$case === "lease_renewed" || body.$case === "run_renewed";
}

/** Stores an issue whose lease has been renewed. That changes no signal, so the graph is left alone. */
export function putRenewedIssue(state: TrackerState, before: IssueRow, after: IssueRow, until: number): void {
  if (!before.lease) return;
  const [{ key, since }, { ttl_ms, expires_at }] = [before, before.lease];
  state.newPastExpiries.push({ key, of_run: false, since, until, ttl_ms, expires_at });
  state.issues.amend(withReadiness(after));
}

export function putRun(state: TrackerState, before: RunRow, after: RunRow, event: TrackerEvent): void {
  if (isRenewal(event) && before.outcome === "running") {
    const { key, since, ttl_ms, run } = before;
    state.newPastExpiries.push({ key, of_run: true, since, until: event.position, ttl_ms, expires_at: run.expires_at });
    state.runs.amend(after);
  } else {
    state.runs.put(after, event.position);
  }
}
