import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Edge } from "../../../../libs/contracts/index.js";

/** What the statistics need to know of an issue. Times are milliseconds since 1970. */
export interface IssueFacts {
  readonly title: string;
  readonly type: string;
  readonly labels: readonly string[];
  readonly parent: string;
  readonly blockers: readonly string[];
  readonly status: string;
  /** When its status last changed, other than by a claim. For the blocker of a ready issue, that is when it closed. */
  readonly status_at: number;
  /** When its deferral last ended, or a blocker was unlinked. */
  readonly freed_at: number;
  readonly job_id: string;
}

export const UNKNOWN_ISSUE: IssueFacts = {
  title: "",
  type: "",
  labels: [],
  parent: "",
  blockers: [],
  status: "",
  status_at: 0,
  freed_at: 0,
  job_id: "",
};

export type IssueChange = readonly [id: string, change: (facts: IssueFacts) => IssueFacts];

/** Returns what an event changes, and in which issues. */
export function issueChanges(body: EventBody, time: number): IssueChange[] {
  const withStatus = (facts: IssueFacts, status = facts.status): IssueFacts =>
    status === facts.status ? facts : { ...facts, status, status_at: time };
  const setStatus = (id: string, status: string): IssueChange[] =>
    id ? [[id, (facts) => withStatus(facts, status)]] : [];
  switch (body.$case) {
    case "issue_created":
    case "issue_updated":
    case "issue_imported":
    case "issue_synced": {
      const { value } = body;
      const { title, issue_type, status, defer_until } = value.fields ?? {};
      const [added, removed] = "labels" in value ? [value.labels, []] : [value.added_labels, value.removed_labels];
      const edit = (facts: IssueFacts): IssueFacts => ({
        ...withStatus(facts, status),
        title: title ?? facts.title,
        type: issue_type ?? facts.type,
        labels: [...facts.labels.filter((label) => !removed.includes(label)), ...added],
        freed_at: defer_until === undefined ? facts.freed_at : time,
      });
      const edges =
        "added_edges" in value
          ? [...value.removed_edges.flatMap((edge) => unlink(edge, time)), ...value.added_edges.flatMap(link)]
          : [];
      return [[value.issue_id, edit], ...edges];
    }
    case "issue_closed":
    case "issue_released":
      return setStatus(body.value.issue_id, body.value.status);
    case "issue_reopened":
    case "lease_expired":
      return setStatus(body.value.issue_id, "open");
    case "issue_claimed":
      // The time stays, because the run that starts with the claim needs to know when the issue was opened.
      return [[body.value.issue_id, (facts) => ({ ...facts, status: "in_progress" })]];
    case "issue_deleted":
      return setStatus(body.value.issue_id, "deleted");
    case "far_end_changed": {
      const { far_repository_id, far_issue_id, state } = body.value;
      return setStatus(`${far_repository_id}/${far_issue_id}`, state?.status ?? "");
    }
    case "deferral_ended":
      return [[body.value.issue_id, (facts) => ({ ...facts, freed_at: time })]];
    case "edge_added":
      return body.value.edge ? link(body.value.edge) : [];
    case "edge_removed":
      return body.value.edge ? unlink(body.value.edge, time) : [];
    case "run_started": {
      const { issue_id, job_id } = body.value;
      return issue_id ? [[issue_id, (facts) => ({ ...facts, job_id })]] : [];
    }
    default:
      return [];
  }
}

const BLOCKING_TYPES = ["blocks", "conditional-blocks"];
const PARENT = "parent-child";

function targetOf({ far_repository_id, depends_on_id }: Edge): string {
  return far_repository_id ? `${far_repository_id}/${depends_on_id}` : depends_on_id;
}

function link(edge: Edge): IssueChange[] {
  if (edge.type === PARENT) return [[edge.issue_id, (facts) => ({ ...facts, parent: targetOf(edge) })]];
  if (!BLOCKING_TYPES.includes(edge.type)) return [];
  return [[edge.issue_id, (facts) => ({ ...facts, blockers: [...facts.blockers, targetOf(edge)] })]];
}

function unlink(edge: Edge, time: number): IssueChange[] {
  const target = targetOf(edge);
  if (edge.type === PARENT)
    return [[edge.issue_id, (facts) => (facts.parent === target ? { ...facts, parent: "" } : facts)]];
  if (!BLOCKING_TYPES.includes(edge.type)) return [];
  return [
    [edge.issue_id, (facts) => ({ ...facts, blockers: facts.blockers.filter((id) => id !== target), freed_at: time })],
  ];
}
