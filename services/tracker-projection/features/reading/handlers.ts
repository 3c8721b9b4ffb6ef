import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { getBurnUp } from "./burn-up.js";
import { explainIssue } from "./explain-issue.js";
import { listFilterValues } from "./filter-values.js";
import { getGraph } from "./get-graph.js";
import { getIssue } from "./get-issue.js";
import { getIssueStates } from "./issue-states.js";
import { listIssues } from "./list-issues.js";
import { listMilestones } from "./milestones.js";
import { readyWork } from "./ready-work.js";

export function readingHandlers(
  store: TrackerStore,
): TrackerHandlers<
  | "listIssues"
  | "getIssueStates"
  | "listFilterValues"
  | "readyWork"
  | "getIssue"
  | "explainIssue"
  | "getGraph"
  | "listMilestones"
  | "getBurnUp"
> {
  return {
    listIssues: (request, call) => listIssues(store, request, call),
    listFilterValues: ({ ref }, call) => readAt(store, call, ref, listFilterValues),
    getIssueStates: ({ ref, ids }, call) => readAt(store, call, ref, (snapshot) => getIssueStates(snapshot, ids)),
    readyWork: (request, call) => readyWork(store, request, call),
    getIssue: ({ ref, id }, call) => readAt(store, call, ref, (snapshot) => getIssue(snapshot, id, call)),
    explainIssue: ({ ref, id }, call) => readAt(store, call, ref, (snapshot) => explainIssue(snapshot, id, call)),
    getGraph: (request, call) => readAt(store, call, request.ref, (snapshot) => getGraph(snapshot, request, call)),
    listMilestones: ({ ref }, call) => readAt(store, call, ref, listMilestones),
    getBurnUp: ({ ref, label }, call) => readAt(store, call, ref, (snapshot) => getBurnUp(snapshot, label)),
  };
}
