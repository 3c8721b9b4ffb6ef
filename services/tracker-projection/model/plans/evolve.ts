import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { PlanRow } from "../rows/plan.js";

type PlanEvent = Extract<EventBody, { $case: `plan_${string}` }>;

export function isPlanEvent(body: EventBody): body is PlanEvent {
  return body.$case.startsWith("plan_");
}

export function evolvePlan(row: PlanRow, { $case, value }: PlanEvent, account: string): PlanRow {
  switch ($case) {
    case "plan_proposed": {
      const { plan = row.plan, digest, run_id, summary } = value;
      return { ...new PlanRow(row.key), plan, digest, run_id, summary };
    }
    case "plan_edited":
      return { ...row, plan: value.plan ?? row.plan, digest: value.digest, edited_by: account };
    case "plan_approved":
      return { ...row, created_ids: value.created_ids };
  }
}
