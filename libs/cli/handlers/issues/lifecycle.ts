import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import { issueLine, nowReady } from "../../views/cards.js";
import { type LeaseOptions, withLease } from "../with-lease.js";

type Reason = Readonly<{ reason?: string }>;

export async function close(invocation: Invocation<LeaseOptions & Reason & { appendNotes?: string }>): Promise<Report> {
  const { client, options } = invocation;
  const texts = { reason: await textOrStdin(options.reason), append_notes: await textOrStdin(options.appendNotes) };
  const answer = await withLease(
    invocation,
    (issue) => client.call("TrackerService/CloseIssue", { ...issue, ...texts }),
    () => true,
  );
  return report(answer, ({ issue, unblocked }, style) => [
    issueLine("Closed", issue, style),
    nowReady(unblocked, style),
  ]);
}

export async function reopen({ args, client, options, repository }: Invocation<Reason>): Promise<Report> {
  const request = { ...(await repository()), id: args[0], reason: await textOrStdin(options.reason) };
  const answer = await client.call("TrackerService/ReopenIssue", request);
  return report(answer, ({ issue }, style) => issueLine("Reopened", issue, style));
}

export async function remove(invocation: Invocation<LeaseOptions & Reason>): Promise<Report> {
  const { client, options } = invocation;
  const reason = await textOrStdin(options.reason);
  const answer = await withLease(
    invocation,
    (issue) => client.call("TrackerService/DeleteIssue", { ...issue, reason }),
    () => true,
  );
  return report(answer, ({ id, unblocked }, style) => [`Deleted ${style.id(id)}.`, nowReady(unblocked, style)]);
}
