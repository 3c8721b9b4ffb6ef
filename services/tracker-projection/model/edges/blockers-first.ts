/**
 * Reorders issues so that each comes after those of them that block it, and otherwise keeps their order. It does not
 * recurse, because a chain can be thousands of issues long. In an imported cycle, one edge is ignored.
 */
export function blockersFirst<Issue>(
  issues: readonly Issue[],
  blockersOf: (issue: Issue) => readonly Issue[],
): Issue[] {
  const indexes = new Map(issues.map((issue, index) => [issue, index]));
  const lastFirst = (a: Issue, b: Issue): number => (indexes.get(b) ?? 0) - (indexes.get(a) ?? 0);
  const [visited, sorted] = [new Set<Issue>(), [] as Issue[]];
  const stack = issues.toReversed().map((issue) => ({ issue, isExpanded: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { issue, isExpanded } = top;
    if (isExpanded) sorted.push(issue);
    if (visited.has(issue)) continue;
    visited.add(issue);
    stack.push({ issue, isExpanded: true });
    const blockers = blockersOf(issue).filter((blocker) => indexes.has(blocker));
    for (const blocker of blockers.sort(lastFirst)) stack.push({ issue: blocker, isExpanded: false });
  }
  return sorted;
}
