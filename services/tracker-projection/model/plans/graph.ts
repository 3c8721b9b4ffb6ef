import type { GraphEdge, GraphNode, PlannedIssue } from "../../../../libs/contracts/index.js";

/** Returns the graph of a plan, with keys in place of ids. An existing issue that the plan waits for has no title. */
export function graphOfPlan(issues: readonly PlannedIssue[]): { nodes: GraphNode[]; edges: GraphEdge[] } {
  const keys = new Set(issues.map(({ key }) => key));
  const blank = { title: "", type: "", priority: "", category: "open", ready: false, blocked: false };
  const proposed = issues.map(({ key, fields }) => ({
    ...blank,
    id: key,
    title: fields?.title ?? "",
    type: fields?.issue_type || "task",
    priority: fields?.priority?.replace(/^p/i, "") ?? "",
    status: "proposed",
  }));
  const outside = new Set(issues.flatMap(({ depends_on }) => depends_on).filter((id) => !keys.has(id)));
  const edges = issues.flatMap(({ key: from, parent, depends_on }) => [
    ...(keys.has(parent) ? [{ from, to: parent, type: "parent-child" }] : []),
    ...depends_on.map((to) => ({ from, to, type: "blocks" })),
  ]);
  return { nodes: [...proposed, ...[...outside].map((id) => ({ ...blank, id, status: "exists" }))], edges };
}
