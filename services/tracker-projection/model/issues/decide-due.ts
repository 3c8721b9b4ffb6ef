import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { IssueRow } from "../rows/issue.js";

/** Returns the events for a lease or a deferral that has ended by `now`. */
export function decideDue({ id, lease, deferring, defer_until }: IssueRow, now: number): EventBody[] {
  const events: EventBody[] = [];
  if (lease?.expires_at && Date.parse(lease.expires_at) <= now)
    events.push({ $case: "lease_expired", value: { issue_id: id } });
  if (deferring && Date.parse(defer_until) <= now) events.push({ $case: "deferral_ended", value: { issue_id: id } });
  return events;
}
