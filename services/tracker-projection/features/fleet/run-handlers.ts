import { FinishRunResponse, RecordCommitResponse, ReportRunResponse } from "../../../../libs/contracts/index.js";
import { decideFinish, readFinish } from "../../model/fleet/decide-finish.js";
import { decideOutages } from "../../model/fleet/decide-outage.js";
import { decideCommit, decideReport } from "../../model/fleet/decide-report.js";
import { fleetOf } from "../../model/fleet/limits.js";
import { decideRenewal, type Work } from "../../model/fleet/run-lease.js";
import { toCard } from "../../model/issues/messages.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { FleetHandlers } from "../handlers.js";
import { stateOf, workUnder } from "./queries.js";
import { endIfDue } from "./sweeper.js";

/** What a worker does under a run's lease. */
export function runHandlers(store: TrackerStore): FleetHandlers<"reportRun" | "recordCommit" | "finishRun"> {
  return {
    reportRun: ({ lease, report }, call) =>
      store.command(call, ReportRunResponse, async ({ view, append, now }) => {
        const work = await workUnder(view, lease);
        await append(...decideRenewal(work, lease, now), ...decideReport(work.run.run, report));
        return stateOf(await workUnder(view, lease));
      }),

    recordCommit: (request, call) =>
      store.command(call, RecordCommitResponse, async ({ view, append, now }) => {
        const work = await workUnder(view, request.lease);
        await append(...decideRenewal(work, request.lease, now), ...decideCommit(work, request));
        return { run: (await workUnder(view, request.lease)).run.run };
      }),

    finishRun: (request, call) =>
      store.command(call, FinishRunResponse, async (session) => {
        const { view, append, now } = session;
        const current = (): Promise<Work> => workUnder(view, request.lease);
        await endIfDue(session, await current());
        const work = await current();
        const finish = work.run.outcome === "running" ? readFinish(work, request) : undefined;
        // What a run has spent counts against the budget even if it has lost its lease.
        await append(...decideReport(work.run.run, request.report, request.log));
        const { outages = [] } = fleetOf(await view.repository());
        const runners = decideOutages(outages, work.run, request, now);
        const ending = finish && { ...finish, retryAfterMs: runners.jobWaitMs ?? finish.retryAfterMs };
        const events = ending ? [...runners.events, ...decideFinish(await current(), ending, now)] : [];
        const readied = await view.readiedBy(() => append(...events));
        const unblocked = readied.filter(({ key }) => key !== work.issue?.key).map(toCard);
        return { ...stateOf(await current()), lease_lost: !finish, unblocked };
      }),
  };
}
