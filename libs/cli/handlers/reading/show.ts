import type { Json, JsonResponse } from "../../../client/json-methods.js";
import type { Issue, Link, TreeNode } from "../../../contracts/index.js";
import { hasCategory } from "../../../domain/issues/vocabulary.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import type { RefOption } from "../../options/common.js";
import { safeJson } from "../../terminal/sanitize.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { priority } from "../../views/cards.js";
import { actorName, historyLines } from "../../views/history.js";
import { issueTexts } from "../../views/issue-texts.js";
import { indented, localTime, section } from "../../views/text.js";
import { treeLines } from "../../views/tree.js";

type Detail = JsonResponse<"TrackerService/GetIssue">;

export async function show({ args, client, options, repository }: Invocation<RefOption>): Promise<Report> {
  const request = { ...(await repository()), id: args[0], ref: options.ref };
  const answer = await client.call("TrackerService/GetIssue", request);
  // JSON does its own escaping, so the metadata comes from the response and not from the sanitized copy.
  const metadata = answer.issue?.metadata == null ? "" : safeJson(answer.issue.metadata);
  return report(answer, (detail, style) => {
    const { issue } = detail;
    return (
      issue && [
        `${style.id(issue.id)}  ${style.bold(issue.title)}`,
        "",
        facts(issue, detail, metadata, style),
        issueTexts(issue, style),
        relations(detail, style),
        thread(issue.id, detail, style),
      ]
    );
  });
}

function facts(issue: Json<Issue>, { claim, depends_on, subscribers }: Detail, metadata: string, style: Style): Lines {
  const holder = claim && actorName(claim.account, claim.agent);
  const values = {
    Status: `${issue.status}${readiness(issue, style)}`,
    Priority: priority(issue.priority, style),
    Type: issue.issue_type,
    Delivers:
      issue.deliver === "plan" ? `a plan ${style.dim(`(muster proposal ${issue.id})`)}` : issue.deliver && "a report",
    "Part of": depends_on
      .filter(isHierarchy)
      .map(({ issue_id, title }) => `${style.id(issue_id)} ${title}`.trimEnd())
      .join(", "),
    Assignee: issue.assignee,
    "Claimed by": claim && (claim.expires_at ? `${holder} until ${localTime(claim.expires_at)}` : holder),
    Owner: issue.owner,
    Labels: issue.labels.join(", "),
    Flags: issue.flags.join(", "),
    Estimate: issue.estimated_minutes && `${issue.estimated_minutes} min`,
    "Deferred to": localTime(issue.defer_until),
    "External ref": issue.external_ref,
    Spec: issue.spec_id,
    Metadata: metadata,
    Subscribers: subscribers.join(", "),
    Created: [localTime(issue.created_at), issue.created_by].filter(Boolean).join(" by "),
    Started: localTime(issue.started_at),
    Closed: localTime(issue.closed_at),
    Updated: `${localTime(issue.updated_at)} (version ${issue.version})`,
  };
  const rows = Object.entries(values).flatMap(([name, value]) => (value ? [[style.dim(name), value]] : []));
  return table(rows, style, { indent: "  ", whole: true });
}

function readiness(issue: Json<Issue>, style: Style): string {
  if (!hasCategory(issue, "open")) return "";
  return issue.ready
    ? `, ${style.green("ready")}`
    : `, ${style.red("not ready")} ${style.dim(`(muster why ${issue.id})`)}`;
}

function relations(detail: Detail, style: Style): Lines {
  const subtasks = detail.subtasks.map((subtask) => [
    style.id(subtask.id),
    priority(subtask.priority, style),
    hasCategory(subtask, "closed") ? style.dim(subtask.status) : subtask.status,
    subtask.blocked ? style.red("blocked") : "",
    subtask.assignee,
    subtask.title,
  ]);
  return [
    section("Depends on", treeLines(treeOrLinks(detail.depends_tree, detail.depends_on), style), style),
    section("Depended on by", treeLines(treeOrLinks(detail.dependent_tree, detail.depended_on_by), style), style),
    detail.tree_truncated && style.dim("  The tree is truncated: `muster graph ID` draws all of it."),
    section(
      `Subtasks (${detail.subtask_done} of ${detail.subtask_total} done)`,
      table(subtasks, style, { indent: "  " }),
      style,
    ),
  ];
}

const isHierarchy = ({ type }: Link): boolean => type === "parent-child";

/** Returns the tree, followed by any direct edge that it omits. Parents and children are shown elsewhere. */
function treeOrLinks(tree: readonly TreeNode[], links: readonly Link[]): TreeNode[] {
  const drawn = new Set(tree.filter(({ depth }) => depth === 0).map(({ id, type }) => `${type} ${id}`));
  const others = links.filter((link) => !isHierarchy(link) && !drawn.has(`${link.type} ${link.issue_id}`));
  return [...tree, ...others.map((link) => ({ ...link, id: link.issue_id, depth: 0 }))];
}

function thread(id: string, detail: Detail, style: Style): Lines {
  const older = (what: string): string => style.dim(`  Older ${what} are left out: \`muster history ${id}\` has them.`);
  const comments = detail.comments.map(({ author, run_id, created_at, text }, index) => [
    index > 0 && "",
    `  ${author}${run_id ? ` (run ${run_id})` : ""}  ${style.dim(localTime(created_at))}`,
    indented(text, style, "    "),
  ]);
  const changes = detail.history.filter(({ kind }) => kind !== "comment");
  return [
    section("Comments", [...(detail.comments_truncated ? [older("comments")] : []), ...comments], style),
    section(
      "History",
      [...(detail.history_truncated ? [older("entries")] : []), ...historyLines(changes, style, { indent: "  " })],
      style,
    ),
  ];
}
