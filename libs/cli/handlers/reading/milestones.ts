import type { Json } from "../../../client/json-methods.js";
import type { Milestone, MilestoneMember } from "../../../contracts/index.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import type { RefOption } from "../../options/common.js";
import { bar } from "../../terminal/progress.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { priority, stateLabel } from "../../views/cards.js";
import { count } from "../../views/text.js";
import { branches } from "../../views/tree.js";

const BAR_WIDTH = 12;

export async function milestones({ client, options, repository }: Invocation<RefOption>): Promise<Report> {
  const answer = await client.call("TrackerService/ListMilestones", { ...(await repository()), ref: options.ref });
  return report(answer, ({ milestones, unlabeled }, style) =>
    milestones.length === 0
      ? "No milestones. Put an issue in one with `muster update ID --add-label milestone:NAME`."
      : [
          milestones.map((milestone) => [milestoneLines(milestone, style), ""]),
          style.dim(`${count(unlabeled, "issue is", "issues are")} in no milestone.`),
        ],
  );
}

function milestoneLines(milestone: Json<Milestone>, style: Style): Lines {
  const { name, total, done, in_progress, open, heads, epics, loose } = milestone;
  const at = (depth: number) => (member: MilestoneMember) => ({ ...member, depth });
  const members = [
    ...heads.map(at(0)),
    ...epics.flatMap(({ issue, children, ...tally }) => [
      ...(issue ? [{ ...issue, depth: 0, title: `${issue.title} (${tally.done} of ${tally.total} done)` }] : []),
      ...children.map(at(1)),
    ]),
    ...loose.map(at(0)),
  ];
  const drawn = branches(members.map(({ depth }) => depth));
  const rows = members.map((member, index) => [
    `${style.dim(drawn[index] ?? "")}${style.id(member.id)}`,
    priority(member.priority, style),
    member.type,
    stateLabel({ category: member.category, lane: "", ready: false }, style),
    member.assignee,
    member.title,
  ]);
  const progress = `${done} of ${total} done, ${in_progress} in progress, ${open} open`;
  return [
    `${style.bold(name)}  ${style.green(bar(done / total, BAR_WIDTH))}  ${progress}`,
    table(rows, style, { indent: "  " }),
  ];
}
