import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { IssueRow } from "../../store/tables.js";

/** What time has done to an issue by `now`, and no event records yet. */
export function dueEvents({ id, lease, deferring, defer_until }: IssueRow, now: number): EventBody[] {
  const events: EventBody[] = [];
  if (lease?.expires_at && Date.parse(lease.expires_at) <= now)
    events.push({ $case: "lease_expired", value: { issue_id: id } });
  if (deferring && Date.parse(defer_until) <= now) events.push({ $case: "deferral_ended", value: { issue_id: id } });
  return events;
}
