import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { withinLimit } from "../arguments.js";
import type { CommandContext } from "../command-context.js";
import { addToNotes, type CloseOrRelease } from "../issues/decide.js";
import { expiryOf, hashLease, issueClaimed, requireRightToEndClaim } from "../issues/lease.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";

export interface ClaimIssue {
  readonly leaseId: string;
  readonly ttlMs: number;
  /** These go into the error message if the issue is not ready. */
  readonly reasonsNotReady: readonly string[];
}

export function decideClaim(issue: IssueRow, claim: ClaimIssue, context: CommandContext): EventBody {
  const { id } = issue;
  // Agents share accounts, so even the holder's own account gets no second lease.
  if (issue.lease) throw issueClaimed(issue, issue.lease, "take other work, or wait for the lease to end");
  if (issue.category === "in_progress") {
    const message = `${id} is ${issue.status}${issue.assignee && ` with ${issue.assignee}`}, without a lease: release it first if nobody is working on it.`;
    throw new Refusal("issue_claimed", message, { id, holder: issue.assignee });
  }
  if (!issue.ready) {
    const message = `${id} is not ready. ${claim.reasonsNotReady.join(" ")} Claim ready work instead.`;
    throw new Refusal("issue_not_ready", message, { id });
  }
  return claimOf(issue, claim, context);
}

/** Builds the `IssueClaimed` event, without checking that the issue may be claimed. */
export function claimOf(
  issue: IssueRow,
  claim: Pick<ClaimIssue, "leaseId" | "ttlMs">,
  { account, agent, now }: CommandContext,
): EventBody {
  const { id } = issue;
  const assignee = agent !== "" && issue.assignee === agent ? agent : account;
  const expiry = { ttl_ms: claim.ttlMs, expires_at: expiryOf(claim.ttlMs, now) };
  return { $case: "issue_claimed", value: { issue_id: id, lease_hash: hashLease(claim.leaseId), assignee, ...expiry } };
}

/** Releases an issue that is in progress, even one without a lease. For any other issue, only the notes are added. */
export function decideRelease(
  issue: IssueRow,
  texts: TextsRow,
  request: CloseOrRelease,
  context: CommandContext,
): EventBody[] {
  const forced = requireRightToEndClaim(issue, request, context);
  const notes = addToNotes(issue, texts, request.append_notes);
  if (issue.category !== "in_progress") return notes;
  const reason = withinLimit("reason", request.reason);
  return [...notes, { $case: "issue_released", value: { issue_id: issue.id, reason, forced, status: "open" } }];
}

/** Extends a lease by a time in which no heartbeat could get through. */
export function decideExtension({ id, lease }: IssueRow, delayMs: number): EventBody[] {
  if (!lease?.expires_at) return [];
  const expires_at = expiryOf(delayMs, Date.parse(lease.expires_at));
  return [{ $case: "lease_renewed", value: { issue_id: id, ttl_ms: lease.ttl_ms, expires_at } }];
}
