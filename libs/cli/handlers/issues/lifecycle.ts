import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import { issueLine, nowReady, openChildrenWarning } from "../../views/cards.js";
import { type EndingOptions, endingClaim } from "../with-lease.js";
import { changeMany, choosesMany, type ManyOptions } from "./many.js";

export async function close(invocation: Invocation<EndingOptions & ManyOptions>): Promise<Report> {
  if (choosesMany(invocation)) {
    const { reason, appendNotes } = invocation.options;
    const texts = { reason: await textOrStdin(reason), append_notes: await textOrStdin(appendNotes) };
    return changeMany(invocation, "close", texts);
  }
  const answer = await endingClaim(invocation, (issue) => invocation.client.call("TrackerService/CloseIssue", issue));
  const openChildren = answer.issue?.issue_type === "epic" ? await countOpenChildren(invocation, answer.issue.id) : 0;
  return report(answer, ({ issue, unblocked }, style) => [
    issueLine("Closed", issue, style),
    openChildrenWarning(openChildren),
    nowReady(unblocked, style),
  ]);
}

async function countOpenChildren({ client, repository }: Invocation<EndingOptions>, parent: string): Promise<number> {
  const filter = { parent, statuses: ["open", "in_progress"] };
  return (await client.call("TrackerService/ListIssues", { ...(await repository()), filter, limit: 1 })).total;
}

export async function reopen(invocation: Invocation<{ reason?: string } & ManyOptions>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const reason = await textOrStdin(options.reason);
  if (choosesMany(invocation)) return changeMany(invocation, "reopen", { reason });
  const answer = await client.call("TrackerService/ReopenIssue", { ...(await repository()), id: args[0], reason });
  return report(answer, ({ issue }, style) => issueLine("Reopened", issue, style));
}

export async function remove(invocation: Invocation<EndingOptions>): Promise<Report> {
  const answer = await endingClaim(invocation, (issue) => invocation.client.call("TrackerService/DeleteIssue", issue));
  return report(answer, ({ id, unblocked }, style) => [`Deleted ${style.id(id)}.`, nowReady(unblocked, style)]);
}
