import { sql } from "kysely";
import type { Dispatch } from "../../../../libs/contracts/index.js";
import { canStart, type StartOptions } from "../../model/fleet/decide-start.js";
import { fleetOf, heldBack } from "../../model/fleet/limits.js";
import { hasRunner, type Routing } from "../../model/fleet/routes.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import { candidatesFor, findRun, runningRuns } from "./queries.js";
import { type Assigned, assignRunner } from "./routing.js";

/** Ends the reservations that are for this worker, until it finds a job that can start. */
export async function takeReserved(
  { view, append }: TrackerSession,
  account: string,
  { host, takesIssues, delivers }: StartOptions,
  routing: Routing,
  dispatches: readonly Dispatch[],
): Promise<Assigned | undefined> {
  if (!host) return undefined;
  const waiting = view.inRepository("jobs").where("listed_as", "=", "backing_off");
  for (const { key, job } of await view.jobs.fetch(waiting.where(sql<boolean>`job->>'reserved_for' = ${host}`))) {
    const last = await findRun(view, job.run_id);
    if (last?.run.run.account !== account || !hasRunner(routing, last.run.run.runner)) continue;
    if (!delivers.includes(last.issue?.deliver ?? "")) continue;
    const assigned = await assignRunner(view, routing, { ...last, dispatch: undefined }, last.run.run.runner);
    if (!assigned) continue;
    const { runner, route } = assigned;
    await append({ $case: "back_off_ended", value: { job_id: job.id, issue_id: job.issue_id } });
    const dispatched = (await candidatesFor(view, dispatches)).find((one) => one.job.key === key && canStart(one));
    if (dispatched) return { ...dispatched, runner, route };
    const rows = await findRun(view, job.run_id);
    if (takesIssues && rows?.issue?.ready)
      return { job: rows.job, issue: rows.issue, dispatch: undefined, runner, route };
  }
  return undefined;
}

/** Whether a machine has a reason not to have taken its job yet: it is busy, or no run may start. */
export async function isHostDelayed({ view, now }: TrackerSession, host: string): Promise<boolean> {
  if (heldBack(fleetOf(await view.repository()), now)) return true;
  const running = runningRuns(view).select("key").where(sql<boolean>`run->>'host' = ${host}`);
  return (await running.limit(1).execute()).length > 0;
}
