import type { Plan } from "../../../../libs/contracts/index.js";
import { VersionedRow } from "./versioned-row.js";

/** The plan that was last proposed for an issue. It has the issue's key. */
export class PlanRow extends VersionedRow {
  readonly plan: Plan = { issues: [], duplicates: [] };
  readonly digest: string = "";
  readonly run_id: string = "";
  readonly summary: string = "";
  readonly edited_by: string = "";
  /** Empty until the plan is approved. */
  readonly created_ids: readonly string[] = [];
}
