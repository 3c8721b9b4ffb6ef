import type { Actor } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { TrackerState } from "../../store/tracker-state.js";

const MESSAGES: ReadonlyMap<string | undefined, string> = new Map([
  [
    "plan",
    "A planner cannot file issues, because only a person's approval creates them: put them in the plan in your last message.",
  ],
  ["report", "An agent that writes a report cannot file issues: list the work that should follow in the report."],
]);

/** Refuses an issue from the agent of a plan or a report, because each further attempt would file it again. */
export async function requireMayFileIssues(state: TrackerState, { run_id }: Actor): Promise<void> {
  const message = run_id && MESSAGES.get((await state.runs.get(state.key(run_id)))?.run.deliver);
  if (!message) return;
  throw new Refusal("permission_denied", message, { run_id });
}
