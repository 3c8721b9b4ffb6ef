import { type CreateTokenRequest, FleetServiceDefinition, type Run } from "../../../libs/contracts/index.js";
import { RepositoryAccess } from "../../../libs/contracts/internal.js";
import { ignoring, quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { Bus } from "../../../libs/server/bus/bus.js";
import { systemContext } from "../../../libs/server/bus/call.js";

/** Returns a run of a repository, or undefined if the run does not exist or has ended. */
export type FindActiveRun = (repositoryId: string, runId: string) => Promise<Run | undefined>;

const LOOKUP_TIMEOUT_MS = 10_000;
/** A worker of version 0.1.0 names the run only in the token's note. Its agent must be limited like any other. */
const NOTE_OF_OLD_WORKER = /^The agent of run (r-[0-9a-f]{16})$/;

export function activeRunFinder(bus: Bus): FindActiveRun {
  const tracker = bus.client("tracker-projection", FleetServiceDefinition);
  return async (repositoryId, id) => {
    const repository = RepositoryAccess.fromPartial({ id: repositoryId });
    const context = { ...systemContext(), repository, timeout_ms: LOOKUP_TIMEOUT_MS };
    const found = await tracker.getRun({ id }, { context }).catch(ignoring("not_found"));
    return found?.run?.outcome === "running" ? found.run : undefined;
  };
}

/** Returns the id of the run that a new token is for, or an empty string for an ordinary token. */
export function requestedRunId({ run_id, note }: Pick<CreateTokenRequest, "run_id" | "note">): string {
  return run_id.trim() || (NOTE_OF_OLD_WORKER.exec(note)?.[1] ?? "");
}

/** Refuses a token for a run that is not active, or that another account started. */
export function requireOwnRun(run: Run | undefined, runId: string, account: string): void {
  if (!run) {
    const message = `The run ${quote(runId)} has ended or does not exist, so it gets no token: start another run.`;
    throw new Refusal("lease_lost", message, { id: runId });
  }
  if (run.account !== account) {
    const message = `The run ${run.id} belongs to ${run.account}: create its token for that account.`;
    throw new Refusal("permission_denied", message, { field: "run_id" });
  }
}

export function runEnded(runId: string): Refusal {
  return new Refusal("unauthenticated", `The token was lent to the run ${runId}, which has ended: stop working.`);
}
