import { describeEvent, type History, type Violation } from "../history.js";
import { leaseHash } from "./effects.js";

/** The server knows only roughly when a stall began. */
const SLACK_MS = 1_000;

interface Lease {
  readonly hash: string;
  readonly until: number;
}

/** An issue has one lease at a time, a lease lasts as long as was promised, and only its holder writes under it. */
export function* checkHolders({ operations, log, stalls = [] }: History): Iterable<Violation> {
  const shown = new Map<string, { hash: string; sentAt: number }>();
  for (const { request, sentAt } of operations)
    if (request.lease) shown.set(request.request_id, { hash: leaseHash(request.lease), sentAt });
  /** An overdue lease is extended if the call was sent in time, or if the server had stalled towards the lease's end. */
  const isOwedTime = ({ until }: Lease, sentAt: number): boolean =>
    sentAt < until ||
    stalls.some((stall) => stall.from - SLACK_MS <= until && until <= 2 * stall.until - stall.from + SLACK_MS);

  const leases = new Map<string, Lease>();
  for (const event of log) {
    const { body, repository, request_id } = event;
    if (!body || !("issue_id" in body.value)) continue;
    const issue = `${repository}#${body.value.issue_id}`;
    const [lease, time] = [leases.get(issue), event.time?.getTime() ?? 0];
    const violation = (what: string): Violation => ({
      kind: "two holders",
      detail: `${issue} ${what}, at ${describeEvent(event)}`,
    });

    const call = shown.get(request_id);
    if (call) {
      const isValid =
        lease && (time < lease.until || (body.$case === "lease_renewed" && isOwedTime(lease, call.sentAt)));
      if (!isValid || call.hash !== lease.hash) yield violation("was written under a lease that had ended");
    }
    switch (body.$case) {
      case "issue_claimed":
        if (lease) yield violation("was claimed while it was held");
        leases.set(issue, { hash: body.value.lease_hash, until: Date.parse(body.value.expires_at) });
        break;
      case "lease_renewed":
        if (lease) leases.set(issue, { ...lease, until: Date.parse(body.value.expires_at) });
        break;
      case "lease_expired":
        if (lease && time < lease.until) yield violation("was taken from its holder early");
        leases.delete(issue);
        break;
      case "issue_released":
      case "issue_closed":
        leases.delete(issue);
        break;
    }
  }
}
