import { FleetServiceDefinition, type Verdict } from "../../../../libs/contracts/index.js";
import { ignoring } from "../../../../libs/contracts/refusal.js";
import type { StuckOn } from "../../../../libs/domain/runs/outcomes.js";
import type { Bus } from "../../../../libs/server/bus/bus.js";
import type { Call } from "../../../../libs/server/bus/call.js";

/** If the verdict is a worker's, and its job is stuck at a gate, sends the job back to the workers. */
export async function restartJob(bus: Bus, { run_id }: Verdict, { context }: Call): Promise<void> {
  if (!run_id) return;
  const fleet = bus.client("tracker-projection", FleetServiceDefinition);
  // The gate does not check a caller's lease, so the run may not exist.
  const run = (await fleet.getRun({ id: run_id }, { context }).catch(ignoring("not_found")))?.run;
  if (run) await fleet.retryJob({ id: run.job_id, stuck_on: "review" satisfies StuckOn }, { context });
}
