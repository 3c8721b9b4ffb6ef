import { Refusal } from "../../contracts/refusal.js";

/** The refusal for an action that the token of a run's agent does not allow. */
export function deniedToRun(runId: string, action: string, advice: string): Refusal {
  const message = `A run's token can only read, comment, capture, file issues and remember, so it cannot ${action}: ${advice}.`;
  return new Refusal("permission_denied", message, { run_id: runId });
}
