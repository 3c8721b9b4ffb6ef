import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import { issueLine, nowReady } from "../../views/cards.js";
import { type EndingOptions, endingClaim } from "../with-lease.js";

export async function close(invocation: Invocation<EndingOptions>): Promise<Report> {
  const answer = await endingClaim(invocation, (issue) => invocation.client.call("TrackerService/CloseIssue", issue));
  return report(answer, ({ issue, unblocked }, style) => [
    issueLine("Closed", issue, style),
    nowReady(unblocked, style),
  ]);
}

export async function reopen({ args, client, options, repository }: Invocation<{ reason?: string }>): Promise<Report> {
  const request = { ...(await repository()), id: args[0], reason: await textOrStdin(options.reason) };
  const answer = await client.call("TrackerService/ReopenIssue", request);
  return report(answer, ({ issue }, style) => issueLine("Reopened", issue, style));
}

export async function remove(invocation: Invocation<EndingOptions>): Promise<Report> {
  const answer = await endingClaim(invocation, (issue) => invocation.client.call("TrackerService/DeleteIssue", issue));
  return report(answer, ({ id, unblocked }, style) => [`Deleted ${style.id(id)}.`, nowReady(unblocked, style)]);
}
