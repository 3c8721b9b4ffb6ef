import { sql } from "kysely";
import type { ListMilestonesResponse, Milestone, MilestoneMember } from "../../../../libs/contracts/index.js";
import type { Category } from "../../../../libs/domain/issues/vocabulary.js";
import { isParent } from "../../model/edges/edge-types.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { wholeRows } from "../../store/caches/reader.js";
import { matching } from "../../store/issue-filter.js";
import type { Snapshot } from "../../store/snapshot.js";
import { totalOf } from "./counts.js";

const PREFIX = "milestone:";

export async function listMilestones(snapshot: Snapshot): Promise<ListMilestonesResponse> {
  const members = await wholeRows("issues", matching(snapshot))
    .where(sql<boolean>`labels <> '{}' and exists (select from unnest(labels) label where label like ${`${PREFIX}_%`})`)
    .orderBy("rank")
    .execute();
  await snapshot.edges.loadAround(members, "out");
  const parentsOf = (key: string): string[] =>
    snapshot.edges
      .around(key, "out")
      .filter(isParent)
      .map(({ to_key }) => to_key);

  const byLabel = new Map<string, IssueRow[]>();
  for (const member of members) {
    for (const label of member.labels.filter((name) => name.startsWith(PREFIX) && name !== PREFIX)) {
      if (!byLabel.has(label)) byLabel.set(label, []);
      byLabel.get(label)?.push(member);
    }
  }
  const total = totalOf(await snapshot.repository());
  return {
    ref: snapshot.ref,
    milestones: [...byLabel]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([label, issues]) => rollUp(label, issues, parentsOf)),
    unlabeled: total - members.length,
    total,
    table_truncated: false,
    table_total: total,
  };
}

/** Lists each issue of a milestone exactly once. A child of two of the milestone's epics goes under the first. */
function rollUp(label: string, members: readonly IssueRow[], parentsOf: (key: string) => readonly string[]): Milestone {
  const epics = new Map(
    members
      .filter(({ issue_type }) => issue_type === "epic")
      .map((epic) => [epic.key, { epic, children: [] as IssueRow[] }]),
  );
  const heads: IssueRow[] = [];
  const loose: IssueRow[] = [];
  for (const member of members) {
    if (member.issue_type === "milestone") heads.push(member);
    else if (!epics.has(member.key))
      (epics.get(parentsOf(member.key).find((key) => epics.has(key)) ?? "")?.children ?? loose).push(member);
  }
  const count = (issues: readonly IssueRow[], wanted: Category): number =>
    issues.filter(({ category }) => category === wanted).length;
  return {
    name: label.slice(PREFIX.length),
    label,
    total: members.length,
    done: count(members, "closed"),
    in_progress: count(members, "in_progress"),
    open: count(members, "open"),
    heads: heads.map(toMember),
    epics: [...epics.values()].map(({ epic, children }) => ({
      issue: toMember(epic),
      done: count(children, "closed"),
      total: children.length,
      children: children.map(toMember),
    })),
    loose: loose.map(toMember),
  };
}

function toMember({ id, title, issue_type, priority, assignee, category }: IssueRow): MilestoneMember {
  return { id, title, type: issue_type, priority: String(priority), assignee, category };
}
