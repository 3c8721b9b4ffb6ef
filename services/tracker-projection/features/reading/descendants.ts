import type { Descendant, Descendants } from "../../../../libs/contracts/index.js";
import { isParent } from "../../model/edges/edge-types.js";
import { toCard } from "../../model/issues/messages.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { sortableTime } from "../../model/time.js";
import type { Snapshot } from "../../store/snapshot.js";
import { runsOfIssue } from "../fleet/queries.js";

const MAX_SHOWN = 200;

/** Returns the issues below an epic with their runs, or undefined if it has no children. */
export async function readDescendants(snapshot: Snapshot, epic: IssueRow): Promise<Descendants | undefined> {
  const found = new Map<string, IssueRow>();
  for (let level = [epic]; level.length > 0 && found.size <= MAX_SHOWN; ) {
    const links = [...(await snapshot.neighbours(level, "in", isParent)).values()].flat();
    level = links.map(({ issue }) => issue).filter(({ key, live }) => live && key !== epic.key && !found.has(key));
    for (const issue of level) found.set(issue.key, issue);
  }
  if (found.size === 0) return undefined;
  const orderOf = ({ closed_at, rank }: IssueRow): string => (closed_at ? `0${sortableTime(closed_at)}` : "1") + rank;
  const issues: Descendant[] = [];
  for (const issue of [...found.values()].sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1)).slice(0, MAX_SHOWN))
    issues.push({ issue: toCard(issue), status: issue.status, runs: await runsOfIssue(snapshot, issue) });
  return { issues, truncated: found.size > MAX_SHOWN };
}
