import { FinishRunResponse, RecordCommitResponse, ReportRunResponse } from "../../../../libs/contracts/index.js";
import { decideNoMoreAttempts, decideOverBudget, spendsMore } from "../../model/fleet/decide-budget.js";
import { decideFinish, readRunResult } from "../../model/fleet/decide-finish.js";
import { decideOutages } from "../../model/fleet/decide-outage.js";
import { decideCommit, decideReport } from "../../model/fleet/decide-report.js";
import { fleetOf } from "../../model/fleet/limits.js";
import { decidePlace } from "../../model/fleet/places.js";
import { decideRenewal, type RunRows } from "../../model/fleet/run-lease.js";
import { toCard } from "../../model/issues/messages.js";
import { decideDelivery } from "../../model/plans/decide-delivery.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import type { FleetHandlers } from "../handlers.js";
import { extendRunForStalls } from "../stalls/extend-leases.js";
import { readBudget } from "./budgets.js";
import { requireRunByLease, runAndJob } from "./queries.js";
import { endIfDue } from "./sweeper.js";

/** The calls that a worker makes with a run's lease. */
export function runHandlers(store: TrackerStore): FleetHandlers<"reportRun" | "recordCommit" | "finishRun"> {
  return {
    reportRun: ({ lease, report }, call) =>
      store.command(call, ReportRunResponse, async (session) => {
        const { view, append, now } = session;
        const rows = await runToRenew(session, lease);
        await append(...decideRenewal(rows, lease, now), ...decideReport(rows.run.run, report));
        if (report?.place) await append(...decidePlace(rows.run.run, report.place, fleetOf(await view.repository())));
        const reported = await requireRunByLease(view, lease);
        if (spendsMore(rows.run.run, reported.run.run))
          await append(...decideOverBudget(reported, await readBudget(view, reported.job), now));
        return runAndJob(await requireRunByLease(view, lease));
      }),

    recordCommit: (request, call) =>
      store.command(call, RecordCommitResponse, async (session) => {
        const { view, append, now } = session;
        const rows = await runToRenew(session, request.lease);
        await append(...decideRenewal(rows, request.lease, now), ...decideCommit(rows, request));
        return { run: (await requireRunByLease(view, request.lease)).run.run };
      }),

    finishRun: (request, call) =>
      store.command(call, FinishRunResponse, async (session) => {
        const { view, append, now } = session;
        const current = (): Promise<RunRows> => requireRunByLease(view, request.lease);
        await endIfDue(session, await current());
        const rows = await current();
        const reported = rows.run.outcome === "running" ? readRunResult(rows, request) : undefined;
        const { settings } = await view.repository();
        const delivery = reported ? decideDelivery(rows, reported, request, { settings, now }) : [];
        // A run's usage counts against the budget even if the run has lost its lease.
        await append(...decideReport(rows.run.run, request.report, request.log));
        const { outages = [] } = fleetOf(await view.repository());
        const runners = decideOutages(outages, rows.run, request, now);
        const result = reported && { ...reported, retryAfterMs: runners.jobWaitMs ?? reported.retryAfterMs };
        const events = result ? [...runners.events, ...decideFinish(await current(), result, now)] : [];
        const readied = await view.madeReadyBy(() => append(...events, ...delivery));
        if (result) await append(...decideNoMoreAttempts(await current(), await readBudget(view, rows.job)));
        const unblocked = readied.filter(({ key }) => key !== rows.issue?.key).map(toCard);
        return { ...runAndJob(await current()), lease_lost: !reported, unblocked };
      }),
  };
}

async function runToRenew(session: TrackerSession, lease: string): Promise<RunRows> {
  const rows = await requireRunByLease(session.view, lease);
  return (await extendRunForStalls(session, rows)) ? requireRunByLease(session.view, lease) : rows;
}
