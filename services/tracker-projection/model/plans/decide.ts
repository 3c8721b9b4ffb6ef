import { createHash } from "node:crypto";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { Plan, type PlannedIssue } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { JobRow } from "../rows/fleet.js";
import type { IssueRow } from "../rows/issue.js";
import type { PlanRow } from "../rows/plan.js";

/** An issue with its job, and its plan if one has been proposed. */
export interface PlanRows {
  readonly issue: IssueRow;
  readonly job: JobRow;
  readonly plan: PlanRow | undefined;
}

export type WaitingPlan = PlanRows & { readonly plan: PlanRow };

/** People type it, so it is short. It guards against accidents, and whoever could forge one may edit the plan anyway. */
export function digestOf(issues: readonly PlannedIssue[]): string {
  const bytes = Plan.encode({ issues: [...issues], duplicates: [] }).finish();
  return createHash("sha256").update(bytes).digest("hex").slice(0, 16);
}

export function stateOf({ job: { job }, plan }: PlanRows): "" | "waiting" | "approved" | "withdrawn" {
  if (!plan) return "";
  if (plan.created_ids.length > 0) return "approved";
  return job.stuck_on === "plan" && job.awaits_approval === plan.digest ? "waiting" : "withdrawn";
}

/** @param seen The digest of the plan that the caller has read, or empty for whichever waits. */
export function requireWaiting(rows: PlanRows, seen: string): WaitingPlan {
  const { issue, job, plan } = rows;
  const [{ id }, state] = [issue, stateOf(rows)];
  if (!plan || state !== "waiting") {
    const message =
      state === "approved"
        ? `The plan for ${id} is approved already: \`muster show ${id}\` lists its issues.`
        : `${id} has no plan that waits for approval: \`muster why ${id}\` says what it waits for.`;
    throw new Refusal("wrong_job_state", message, { id, state: job.job.state });
  }
  if (seen && seen !== plan.digest) throw planChanged(id);
  return { ...rows, plan };
}

export function planChanged(id: string): Refusal {
  const message = `The plan for ${id} has changed since you read it: look at \`muster proposal ${id}\` again.`;
  return new Refusal("version_conflict", message, { id });
}

/** A likely duplicate stays marked for as long as its issue keeps its key and its title. */
export function decideEdit({ issue, job, plan: row }: WaitingPlan, issues: PlannedIssue[]): EventBody[] {
  const digest = digestOf(issues);
  if (digest === row.digest) return [];
  const titleOf = (among: readonly PlannedIssue[], wanted: string): string | undefined =>
    among.find(({ key }) => key === wanted)?.fields?.title;
  const duplicates = row.plan.duplicates.filter(({ key }) => titleOf(issues, key) === titleOf(row.plan.issues, key));
  const value = { job_id: job.job.id, issue_id: issue.id, plan: { issues, duplicates }, digest };
  return [{ $case: "plan_edited", value }];
}

/** Returns a plan's issues as they are created: under the issue that is planned, and by default at its priority. */
export function asChildrenOf({ id, priority }: IssueRow, issues: readonly PlannedIssue[]): PlannedIssue[] {
  return issues.map((child) => ({
    ...child,
    fields: { ...child.fields, priority: child.fields?.priority || String(priority) },
    parent: child.parent || id,
  }));
}

/** Makes the planned issue an epic that delivers nothing itself, so that no worker plans it again. */
export function decidePlanApproval({ issue, job, plan }: WaitingPlan, created_ids: string[]): EventBody[] {
  const issue_id = issue.id;
  const fields = {
    ...(issue.issue_type !== "epic" && !issue.origin && { issue_type: "epic" }),
    ...(issue.deliver && { deliver: "" }),
  };
  const updated: EventBody = {
    $case: "issue_updated",
    value: { issue_id, fields, added_labels: [], removed_labels: [] },
  };
  return [
    { $case: "plan_approved", value: { job_id: job.job.id, issue_id, digest: plan.digest, created_ids } },
    ...(Object.keys(fields).length > 0 ? [updated] : []),
  ];
}
