import { createHash } from "node:crypto";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { Acting } from "../../features/issues/commands.js";
import type { IssueRow, LeaseState } from "../../store/tables.js";
import { timeOfMs } from "../time.js";

/** What a caller offers as their right to a claimed issue. */
export interface Proof {
  readonly lease: string;
  readonly force: boolean;
}

export const USUAL_TTL_MS = 3600_000;

/** Events and rows hold only this, so that reading them does not let anyone act as the holder. */
export function hashLease(leaseId: string): string {
  return createHash("sha256").update(leaseId.trim()).digest("base64url");
}

/** Milliseconds, 0 for ever, or undefined if the caller gave none. */
export function readTtl(text: string): number | undefined {
  const ttl = durationArgument("ttl", text);
  if (ttl === undefined || ttl === 0 || ttl >= 1000) return ttl;
  throw new Refusal(
    "invalid_argument",
    `ttl is ${quote(text)}: give a second or more, or 0 for a lease that never ends.`,
    {
      field: "ttl",
    },
  );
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

/** The issue's lease if the caller has shown it. One that has ended is refused, unless they insist by `force`. */
function shownLease(issue: IssueRow, { lease, force }: Proof): LeaseState | undefined {
  if (lease === "") return undefined;
  if (issue.lease?.hash === hashLease(lease)) return issue.lease;
  if (force) return undefined;
  throw leaseLost(issue.id);
}

/** Any write that carries the lease renews it. */
export function renewalBy(issue: IssueRow, proof: Proof, now: number, newTtlMs?: number): EventBody[] {
  const lease = shownLease(issue, proof);
  if (!lease) return [];
  const ttl_ms = newTtlMs ?? lease.ttl_ms;
  const expires_at = expiryOf(ttl_ms, now);
  return expires_at === lease.expires_at
    ? []
    : [{ $case: "lease_renewed", value: { issue_id: issue.id, ttl_ms, expires_at } }];
}

/**
 * Checks that the caller may end whatever claim an issue has, and gives true if that takes force.
 * Agents share accounts, so the holder's own account needs the lease as much as any other.
 */
export function takeFromHolder(issue: IssueRow, proof: Proof, { account, isMaintainer }: Acting): boolean {
  if (shownLease(issue, proof) || !issue.lease) return false;
  if (!proof.force) throw issueClaimed(issue, issue.lease, "pass its lease, or use force");
  if (isMaintainer || issue.lease.account === account) return true;
  throw new Refusal(
    "permission_denied",
    `${issue.id} is claimed by ${holderOf(issue.lease)}: only that account or a maintainer can force it.`,
    { id: issue.id },
  );
}
