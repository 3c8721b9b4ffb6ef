import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { nowReady } from "../../views/cards.js";

export async function addEdge(invocation: Invocation<{ type?: string; anyChildren: boolean }>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const answer = await client.call("TrackerService/AddEdge", {
    ...(await repository()),
    from: args[0],
    to: args[1],
    type: options.type,
    any_children: options.anyChildren,
  });
  return report(
    answer,
    ({ from, to, type, changed }, style) =>
      `${style.id(from)} ${changed ? "now" : "already"} depends on ${style.id(to)} (${type}).`,
  );
}

export async function removeEdge(invocation: Invocation<{ type?: string }>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const request = { ...(await repository()), from: args[0], to: args[1], type: options.type };
  return report(await client.call("TrackerService/RemoveEdge", request), ({ from, to, changed, unblocked }, style) => [
    `${style.id(from)} ${changed ? "no longer depends" : "did not depend"} on ${style.id(to)}.`,
    nowReady(unblocked, style),
  ]);
}
