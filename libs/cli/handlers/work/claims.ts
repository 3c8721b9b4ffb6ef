import type { Lease } from "../../../contracts/index.js";
import { quote } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import type { FilterOptions } from "../../options/common.js";
import { issueFilter } from "../../options/issue-filter.js";
import { issueLine } from "../../views/cards.js";
import { issueTexts } from "../../views/issue-texts.js";
import { localTime } from "../../views/text.js";
import { type EndingOptions, endingClaim, type LeaseOptions, leaseOn, withLease } from "../with-lease.js";

type ClaimOptions = FilterOptions & Readonly<{ ttl?: string; wait?: string; lease?: string }>;

export async function claim(invocation: Invocation<ClaimOptions>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  // An unset variable in a script would otherwise claim whatever is ready.
  if (args[0]?.trim() === "")
    throw new UsageError("The id is empty: give one, or leave it out to take the best ready issue.");
  const answer = await client.call("TrackerService/ClaimWork", {
    ...(await repository()),
    id: args[0],
    filter: issueFilter(options),
    ttl: options.ttl,
    wait: options.wait,
    // The saved lease is not sent here. With it, a second agent in this folder would get the first agent's issue.
    lease: options.lease,
  });
  if (answer.issue && answer.lease) await saveLease(invocation, answer.issue.id, answer.lease.id);
  return report(answer, ({ issue, lease }, style) => {
    if (!issue || !lease) return `Nothing is ready to claim.${options.wait ? "" : " Add --wait 60s to wait for work."}`;
    return [
      issueLine("Claimed", issue, style),
      style.dim(`Lease ${lease.id} ${lasts(lease)}.`),
      issueTexts(issue, style),
    ];
  });
}

/** The claim has been granted by now, so a disk error must not make the command fail. */
async function saveLease(invocation: Invocation, issue: string, lease: string): Promise<void> {
  try {
    (await leaseOn(invocation, issue)).save(lease);
  } catch (error) {
    invocation.terminal.warn(`The lease could not be saved (${(error as Error).message}): pass it with --lease.`);
  }
}

export async function heartbeat(invocation: Invocation<LeaseOptions & { ttl?: string }>): Promise<Report> {
  const { client, options } = invocation;
  const answer = await withLease(invocation, (issue) => {
    if (issue.lease) return client.call("TrackerService/RenewLease", { ...issue, ttl: options.ttl });
    throw new UsageError(`No lease on ${quote(issue.id)} is remembered here: pass --lease, or claim the issue.`);
  });
  return report(answer, ({ id, lease }, style) => lease && `The claim on ${style.id(id)} ${lasts(lease)}.`);
}

export async function release(invocation: Invocation<EndingOptions>): Promise<Report> {
  const answer = await endingClaim(invocation, (issue) => invocation.client.call("TrackerService/ReleaseIssue", issue));
  return report(answer, ({ issue }, style) => issueLine("Released", issue, style));
}

function lasts({ expires_at }: Lease): string {
  return expires_at ? `lasts until ${localTime(expires_at, { seconds: true })}` : "never expires";
}
