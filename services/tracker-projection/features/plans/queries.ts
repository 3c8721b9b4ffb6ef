import { invalid } from "../../../../libs/contracts/arguments.js";
import type { PlanRows } from "../../model/plans/decide.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { requireJobRows } from "../fleet/queries.js";

/** Finds the rows by the id of an issue or of its newest run. Returns undefined for a job that has no issue. */
export async function findPlanRows(state: TrackerState, id: string): Promise<PlanRows | undefined> {
  const { job, issue } = await requireJobRows(state, id);
  return issue && { job, issue, plan: await state.plans.get(issue.key) };
}

export async function requirePlanRows(state: TrackerState, id: string): Promise<PlanRows> {
  const rows = await findPlanRows(state, id);
  if (!rows) throw invalid("id", "names work that has no issue, and only an issue has a plan");
  return rows;
}
