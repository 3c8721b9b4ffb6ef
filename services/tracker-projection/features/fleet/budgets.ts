import { sql } from "kysely";
import type { Budget } from "../../model/fleet/decide-budget.js";
import { fleetOf } from "../../model/fleet/limits.js";
import type { JobRow } from "../../model/rows/fleet.js";
import type { TrackerView } from "../../store/tracker-view.js";

/** The job's cost is added up only if a limit or `isNeeded` calls for it, so that other reports need no query. */
export async function readBudget(view: TrackerView, { key, job }: JobRow, isNeeded = false): Promise<Budget> {
  const fleet = fleetOf(await view.repository());
  if (!(isNeeded || job.cost_limit_usd || fleet.limits.issue_cost_usd)) return { fleet, jobCostUsd: 0 };
  const total = sql<number>`coalesce(sum((run->>'cost_usd')::float8), 0)`.as("total");
  const found = await view.inRepository("runs").select(total).where("job_key", "=", key).executeTakeFirstOrThrow();
  return { fleet, jobCostUsd: found.total };
}
