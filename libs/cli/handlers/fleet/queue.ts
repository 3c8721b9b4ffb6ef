import type { JsonResponse } from "../../../client/json-methods.js";
import { shellWord } from "../../../common/text/shell-quote.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { checkedOn, shortId, whyItLeft } from "../../views/queue-text.js";
import { count, indented, localTime, section } from "../../views/text.js";

type Queues = JsonResponse<"MergeQueueService/GetQueue">;
type Queue = Queues["queues"][number];

const INDENT = { indent: "  " };

export async function queue({ client, repository }: Invocation): Promise<Report> {
  const answer = await client.call("MergeQueueService/GetQueue", await repository());
  return report(answer, ({ queues, departures, flaky }, style) => [
    queues.length === 0 && "No change waits to land.",
    queues.map((one, index) => [index > 0 && "", describeQueue(one, style)]),
    section("Left the queue", describeDepartures(departures, style), style),
    section("Flaky checks, which both failed and passed", describeFlaky(flaky, style), style),
  ]);
}

export async function front({ args, client, repository }: Invocation): Promise<Report> {
  const answer = await client.call("MergeQueueService/MoveToFront", { ...(await repository()), id: args[0] });
  return report(answer, ({ change, index }, style) => {
    const id = style.id(change?.job_id ?? "");
    return index === 0 ? `${id} is first in the queue.` : `${id} is next, after ${count(index, "change")} that passed.`;
  });
}

export async function remove({ args, client, options, repository }: Invocation<{ reason?: string }>): Promise<Report> {
  const request = { ...(await repository()), id: args[0], reason: options.reason };
  return report(await client.call("MergeQueueService/RemoveFromQueue", request), ({ departure }, style) => {
    const id = departure?.job_id ?? "";
    return `Took ${style.id(id)} out of the queue. Its work is kept, and \`muster retry ${shellWord(id)}\` sends it back.`;
  });
}

export async function recheck({ client, repository }: Invocation): Promise<Report> {
  return report(await client.call("MergeQueueService/RecheckBase", await repository()), ({ branches }) =>
    branches.length === 0
      ? "No branch is known to fail its check."
      : `The next worker that waits for ${branches.join(" or ")} checks it again.`,
  );
}

function describeQueue({ branch, changes, depth, red }: Queue, style: Style): Lines {
  const rows = changes.map(({ job_id, impact, candidate, moved_by, title }, index) => [
    String(index + 1),
    style.id(job_id),
    `P${impact}`,
    candidate?.state ?? "waiting",
    candidate ? checkedOn(candidate, branch) : "",
    moved_by,
    title,
  ]);
  const headings = ["#", "ID", "IMPACT", "STATE", "CHECKED", "MOVED BY", "TITLE"];
  return [
    `${style.bold(branch)}: ${count(changes.length, "change")}, up to ${depth} checked at once`,
    red &&
      [
        `  ${style.red(`It fails its check at ${shortId(red.commit)}, since ${localTime(red.since)}.`)}`,
        red.issue_id && `  ${style.id(red.issue_id)} is filed for the repair.`,
        red.held_jobs.length > 0 && `  Held until it passes: ${red.held_jobs.map((id) => style.id(id)).join(", ")}`,
        `  ${style.dim("If an outage caused it, `muster queue recheck` tries again.")}`,
      ].filter(Boolean),
    table(rows, style, { ...INDENT, headings }),
  ];
}

function describeDepartures(departures: Queues["departures"], style: Style): Lines[] {
  const rows = departures.map((left) => [
    style.dim(localTime(left.left_at)),
    style.id(left.job_id),
    whyItLeft(left),
    left.candidate && left.reason !== "landed" ? checkedOn(left.candidate, left.branch) : "",
    left.title,
  ]);
  return table(rows, style, INDENT).map((line, index) => [
    line,
    indented(departures[index]?.detail ?? "", style, "      "),
  ]);
}

function describeFlaky(flaky: Queues["flaky"], style: Style): string[] {
  const rows = flaky.map(({ found_at, job_id, tree, run_id }) => [
    style.dim(localTime(found_at)),
    style.id(job_id),
    `tree ${shortId(tree)}`,
    `muster runs ${run_id}`,
  ]);
  return table(rows, style, { ...INDENT, whole: true });
}
