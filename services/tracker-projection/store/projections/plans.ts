import { evolvePlan, isPlanEvent } from "../../model/plans/evolve.js";
import { PlanRow } from "../../model/rows/plan.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import type { TrackerState } from "../tracker-state.js";

export async function projectPlan(state: TrackerState, event: TrackerEvent): Promise<void> {
  const { issueKey, body, position, account } = event;
  if (!issueKey || !isPlanEvent(body)) return;
  const before = (await state.plans.get(issueKey)) ?? new PlanRow(issueKey);
  state.plans.put(evolvePlan(before, body, account), position);
}
