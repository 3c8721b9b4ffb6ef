import { createHash } from "node:crypto";
import { invalid } from "../../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { CommandContext } from "../command-context.js";
import type { IssueRow, LeaseState } from "../rows/issue.js";
import { timeOfMs } from "../time.js";

/** The two ways in which a request can get access to a claimed issue. */
export interface LeaseOptions {
  readonly lease: string;
  readonly force: boolean;
}

export const DEFAULT_TTL_MS = 3600_000;

/** Only this hash is stored, so that someone who reads events or rows cannot use the lease. */
export function hashLease(leaseId: string): string {
  return createHash("sha256").update(leaseId.trim()).digest("base64url");
}

/** Returns the ttl in milliseconds, 0 for a lease that never expires, or undefined if the caller gave none. */
export function readTtl(text: string): number | undefined {
  const ttl = durationArgument("ttl", text);
  if (ttl === undefined || ttl === 0 || ttl >= 1000) return ttl;
  throw invalid("ttl", `is ${quote(text)}: give a second or more, or 0 for a lease that never expires`);
}

export function expiryOf(ttlMs: number, now: number): string {
  return ttlMs === 0 ? "" : timeOfMs(now + ttlMs);
}

export function holderOf({ account, agent, expires_at }: LeaseState): string {
  return `${account}${agent ? ` (${agent})` : ""}${expires_at ? ` until ${expires_at}` : ""}`;
}

export function leaseLost(id: string): Refusal {
  const message = `This lease${id && ` on ${id}`} has ended, and someone else may have the issue: stop, or claim it again.`;
  return new Refusal("lease_lost", message, { id });
}

export function issueClaimed(issue: IssueRow, lease: LeaseState, advice: string): Refusal {
  const { account: holder, expires_at } = lease;
  return new Refusal("issue_claimed", `${issue.id} is claimed by ${holderOf(lease)}: ${advice}.`, {
    id: issue.id,
    holder,
    expires_at,
  });
}

/** Returns the issue's lease if the caller passed its id. Any other id throws `lease_lost`, unless `force` is set. */
function matchingLease(issue: IssueRow, { lease, force }: LeaseOptions): LeaseState | undefined {
  if (lease === "") return undefined;
  if (issue.lease?.hash === hashLease(lease)) return issue.lease;
  if (force) return undefined;
  throw leaseLost(issue.id);
}

/** Renews the lease if the request passed it. Every write that passes the lease counts as a heartbeat. */
export function decideLeaseRenewal(
  issue: IssueRow,
  request: LeaseOptions,
  now: number,
  newTtlMs?: number,
): EventBody[] {
  const lease = matchingLease(issue, request);
  if (!lease) return [];
  const ttl_ms = newTtlMs ?? lease.ttl_ms;
  const expires_at = expiryOf(ttl_ms, now);
  return expires_at === lease.expires_at
    ? []
    : [{ $case: "lease_renewed", value: { issue_id: issue.id, ttl_ms, expires_at } }];
}

/** Whether the caller may end a claim without its lease. */
export function mayForce(
  lease: LeaseState,
  { account, isMaintainer }: Pick<CommandContext, "account" | "isMaintainer">,
): boolean {
  return isMaintainer || lease.account === account;
}

/**
 * Throws unless the caller may end the issue's claim, if it has one. Returns true if that needed `force`. Agents share
 * accounts, so even the holder's account must pass the lease or use force.
 */
export function requireRightToEndClaim(issue: IssueRow, request: LeaseOptions, context: CommandContext): boolean {
  if (matchingLease(issue, request) || !issue.lease) return false;
  if (!request.force) throw issueClaimed(issue, issue.lease, "pass its lease, or use force");
  if (mayForce(issue.lease, context)) return true;
  throw new Refusal(
    "permission_denied",
    `${issue.id} is claimed by ${holderOf(issue.lease)}: only that account or a maintainer can force it.`,
    { id: issue.id },
  );
}
