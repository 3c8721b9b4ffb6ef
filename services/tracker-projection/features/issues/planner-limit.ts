import type { Actor } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { TrackerState } from "../../store/tracker-state.js";

/** Refuses to let a planner's agent file an issue, which would outlive a plan that is reworked or never finished. */
export async function refusePlanner(state: TrackerState, { run_id }: Actor): Promise<void> {
  if (!run_id || (await state.runs.get(state.key(run_id)))?.run.deliver !== "plan") return;
  const message =
    "A planner cannot file issues, because only a person's approval creates them: put them in the plan in your last message.";
  throw new Refusal("permission_denied", message, { run_id });
}
