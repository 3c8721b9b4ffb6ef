import { isBlocking, isParent } from "../../model/edges/edge-types.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerState } from "../../store/tracker-state.js";

/**
 * Returns the children of an epic that wait, through other issues, for the epic to close. The tracker allows such edges,
 * because a person can close an epic at any time. Workers would wait forever.
 */
export async function findDeadlocked(state: TrackerState, epic: IssueRow): Promise<IssueRow[]> {
  const isOpen = ({ live, category }: IssueRow): boolean => live && category !== "closed";
  const step = async (from: IssueRow[], ...way: ["in" | "out", typeof isParent]): Promise<IssueRow[]> =>
    [...(await state.neighbours(from, ...way)).values()]
      .flatMap((links) => links.map(({ issue }) => issue))
      .filter(isOpen);
  const notYetIn = (seen: Set<string>, issues: IssueRow[]): IssueRow[] =>
    issues.filter(({ key }) => !seen.has(key) && seen.add(key));

  // An issue that cannot start holds up its children too. One that only cannot close holds up its waiters and its parent.
  const [cannotStart, cannotClose] = [new Set<string>(), new Set([epic.key])];
  let [blocked, unclosed]: [IssueRow[], IssueRow[]] = [[], [epic]];
  while (blocked.length + unclosed.length > 0) {
    const waiters = [...(await step(unclosed, "in", isBlocking)), ...(await step(blocked, "in", isParent))];
    blocked = notYetIn(cannotStart, waiters);
    unclosed = notYetIn(cannotClose, [...blocked, ...(await step(unclosed, "out", isParent))]);
  }
  return (await step([epic], "in", isParent)).filter(({ key }) => cannotClose.has(key));
}
