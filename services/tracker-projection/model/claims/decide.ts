import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Acting } from "../../features/issues/commands.js";
import type { IssueRow, TextsRow } from "../../store/tables.js";
import { withinLimit } from "../arguments.js";
import { addToNotes, type Finish } from "../issues/decide.js";
import { expiryOf, hashLease, issueClaimed, takeFromHolder } from "../issues/lease.js";

export interface ClaimIssue {
  readonly leaseId: string;
  readonly ttlMs: number;
  /** For the refusal, if the issue is not ready. */
  readonly reasonsNotReady: readonly string[];
}

export function decideClaim(issue: IssueRow, claim: ClaimIssue, acting: Acting): EventBody {
  const { id } = issue;
  // Agents share accounts, so the holder's own name earns no second lease.
  if (issue.lease) throw issueClaimed(issue, issue.lease, "take other work, or wait for the lease to end");
  if (issue.category === "in_progress") {
    const message = `${id} is ${issue.status}${issue.assignee && ` with ${issue.assignee}`}, under no lease: release it first if nobody works on it.`;
    throw new Refusal("issue_claimed", message, { id, holder: issue.assignee });
  }
  if (!issue.ready) {
    throw new Refusal(
      "issue_not_ready",
      `${id} is not ready. ${claim.reasonsNotReady.join(" ")} Claim ready work instead.`,
      { id },
    );
  }
  return claimOf(issue, claim, acting);
}

/** The claim itself, for a caller that has settled that it may be made. */
export function claimOf(
  issue: IssueRow,
  claim: Pick<ClaimIssue, "leaseId" | "ttlMs">,
  { account, agent, now }: Acting,
): EventBody {
  const { id } = issue;
  const assignee = agent !== "" && issue.assignee === agent ? agent : account;
  const terms = { ttl_ms: claim.ttlMs, expires_at: expiryOf(claim.ttlMs, now) };
  return { $case: "issue_claimed", value: { issue_id: id, lease_hash: hashLease(claim.leaseId), assignee, ...terms } };
}

/** Work that is in progress under no lease can be released too. Releasing any other changes nothing but its notes. */
export function decideRelease(issue: IssueRow, texts: TextsRow, finish: Finish, acting: Acting): EventBody[] {
  const forced = takeFromHolder(issue, finish, acting);
  const notes = addToNotes(issue, texts, finish.append_notes);
  if (issue.category !== "in_progress") return notes;
  const reason = withinLimit("reason", finish.reason);
  return [...notes, { $case: "issue_released", value: { issue_id: issue.id, reason, forced, status: "open" } }];
}

/** Heartbeats cannot get through while an import holds the stream, so each lease gets that time back. */
export function decideExtension({ id, lease }: IssueRow, heldMs: number): EventBody[] {
  if (!lease?.expires_at) return [];
  const expires_at = expiryOf(heldMs, Date.parse(lease.expires_at));
  return [{ $case: "lease_renewed", value: { issue_id: id, ttl_ms: lease.ttl_ms, expires_at } }];
}
