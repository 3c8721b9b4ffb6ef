import { invalid } from "../../../libs/contracts/arguments.js";
import type { GetDiffResponse } from "../../../libs/contracts/index.js";
import { isRunId } from "../../../libs/domain/runs/run-id.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { firstDiff } from "../store/diffs.js";
import type { RunsContext } from "./context.js";

export async function getDiff({ db, fleet }: RunsContext, typed: string, call: Call): Promise<GetDiffResponse> {
  const id = typed.trim();
  if (id === "") throw invalid("id", "is empty: give an issue's, a thread's or a run's");
  const runs = isRunId(id)
    ? [(await fleet.getRun({ id }, call)).run]
    : (await fleet.listRuns({ job_id: id }, call)).runs;
  const runIds = runs.flatMap((run) => run?.id ?? []);
  return { diff: await firstDiff(db, call.repository.id, runIds) };
}
