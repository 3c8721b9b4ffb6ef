import { randomUUID } from "node:crypto";
import { type Dispatch, StartRunResponse } from "../../../../libs/contracts/index.js";
import { DispatchServiceDefinition } from "../../../../libs/contracts/internal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { unlessUnavailable } from "../../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { decideFinish } from "../../model/fleet/decide-finish.js";
import { canStart, decideStart, readStartOptions, type StartOptions } from "../../model/fleet/decide-start.js";
import { fleetOf, heldBack } from "../../model/fleet/limits.js";
import { type Routing, routingOf } from "../../model/fleet/routes.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { bestToClaim, PREFETCH_CANDIDATES } from "../claims/queries.js";
import { WorkWaiter } from "../claims/work-waiter.js";
import type { FleetHandlers } from "../handlers.js";
import { commandContext, readIssue } from "../issues/commands.js";
import { candidatesFor, findRun, jobOfIssue, requireRunByLease, runAndJob, withLog } from "./queries.js";
import { takeReserved } from "./reservations.js";
import { assignRunner, hasFreeRunner } from "./routing.js";

export function startHandlers(store: TrackerStore, service: ServiceContext): FleetHandlers<"startRun"> {
  const triage = service.bus.client("triage", DispatchServiceDefinition);
  const waiter = new WorkWaiter(service, store.db);

  /** Reads the dispatch again after the run has started, since triage may have cancelled or changed it meanwhile. */
  const confirm = async (started: StartRunResponse, call: Call): Promise<StartRunResponse> => {
    const { run } = started;
    if (!run?.dispatch_id) return started;
    const { dispatch } = await triage.confirmDispatch({ id: run.dispatch_id }, call);
    if (dispatch?.run_ids.includes(run.id) && dispatch.role === run.role) return { ...started, dispatch };
    await store.systemCommand(call.repository, async ({ view, append, now }) => {
      const rows = await findRun(view, run.id);
      const result = { outcome: "released", summary: "Its dispatch changed as it started." } as const;
      if (rows?.run.outcome === "running") await append(...decideFinish(rows, result, now));
    });
    return StartRunResponse.fromPartial({});
  };

  return {
    async startRun(request, call) {
      const options = readStartOptions(request);
      const { roles, waitMs } = options;
      const asksTriage = roles.length > 0 && service.peers.includes("triage");
      const services = asksTriage ? [service.name, "triage"] : [service.name];
      let held_back = "";
      const wants = { ...request, request_id: "", wait: "" };
      const started = await waiter.wait(call, { waitMs, services, wants }, async () => {
        // Ready issues can still be started while triage is down.
        const listed = asksTriage ? await triage.listStartable({ roles }, call).catch(unlessUnavailable) : undefined;
        return store.command(
          call,
          StartRunResponse,
          async (session) => {
            const fleet = fleetOf(await session.view.repository());
            const [limit, routing] = [
              heldBack(fleet, session.now, listed?.started_by_hand),
              routingOf(options, fleet.outages ?? [], session.now),
            ];
            held_back = limit || routing.outage;
            return limit || routing.isAllDown
              ? undefined
              : start(session, call, options, routing, listed?.dispatches ?? []);
          },
          // The response contains the lease, and anyone who can read the log knows the request's id.
          { ...(options.takesIssues && PREFETCH_CANDIDATES), retryNeedsSameToken: true },
        );
      });
      return started ? confirm(started, call) : StartRunResponse.fromPartial({ held_back });
    },
  };
}

/** Reserved jobs and dispatches are started before ready issues, because a person is waiting for each of them. */
async function start(
  session: TrackerSession,
  call: Call,
  options: StartOptions,
  routing: Routing,
  dispatches: readonly Dispatch[],
): Promise<StartRunResponse | undefined> {
  const { view } = session;
  const context = { ...(await commandContext(session, call)), delivers: options.delivers };
  let candidate = await takeReserved(session, call.actor.account, options, routing, dispatches);
  for (const dispatched of candidate ? [] : (await candidatesFor(view, dispatches)).filter(canStart))
    candidate ??= await assignRunner(view, routing, dispatched);
  if (!candidate && options.takesIssues) {
    const issue = await bestToClaim(view, options.filter, context, hasFreeRunner(view, routing));
    const ready = issue && { issue, job: await jobOfIssue(view, issue), dispatch: undefined };
    candidate = ready && (await assignRunner(view, routing, ready));
  }
  if (!candidate) return undefined;

  const leaseId = randomUUID();
  await session.append(...decideStart(candidate, leaseId, { ...options, runner: candidate.runner }, context));
  const { run, job } = runAndJob(await requireRunByLease(view, leaseId));
  const failed = job.problem_run_id ? await view.runs.get(view.key(job.problem_run_id)) : undefined;
  return {
    run,
    lease: { id: leaseId, expires_at: run.expires_at },
    job,
    issue: candidate.issue && (await readIssue(view, candidate.issue.id)),
    dispatch: candidate.dispatch,
    failed_run: failed && withLog(failed),
    held_back: "",
    route: candidate.route,
  };
}
