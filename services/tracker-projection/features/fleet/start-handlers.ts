import { randomUUID } from "node:crypto";
import { type Dispatch, StartRunResponse } from "../../../../libs/contracts/index.js";
import { DispatchServiceDefinition } from "../../../../libs/contracts/internal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { unlessUnavailable } from "../../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { decideFinish } from "../../model/fleet/decide-finish.js";
import { heldBackByOutage } from "../../model/fleet/decide-outage.js";
import { canStart, decideStart, type Offer, readTerms, type Terms } from "../../model/fleet/decide-start.js";
import { fleetOf, heldBack } from "../../model/fleet/limits.js";
import { presentIssue } from "../../model/issues/messages.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { bestToClaim, FOR_BEST } from "../claims/queries.js";
import { waitForWork } from "../claims/wait-for-work.js";
import type { FleetHandlers } from "../handlers.js";
import { actingOf } from "../issues/commands.js";
import { jobOfIssue, offersOf, stateOf, withLog, workOf, workUnder } from "./queries.js";

export function startHandlers(store: TrackerStore, context: ServiceContext): FleetHandlers<"startRun"> {
  const triage = context.bus.client("triage", DispatchServiceDefinition);

  /** Triage may have cancelled the dispatch since it was listed, or added to it. */
  const confirm = async (started: StartRunResponse, call: Call): Promise<StartRunResponse> => {
    const { run } = started;
    if (!run?.dispatch_id) return started;
    const { dispatch } = await triage.confirmDispatch({ id: run.dispatch_id }, call);
    if (dispatch?.run_ids.includes(run.id) && dispatch.role === run.role) return { ...started, dispatch };
    await store.systemCommand(call.repository, async ({ view, append, now }) => {
      const work = await workOf(view, run.id);
      const finish = { outcome: "released", summary: "Its dispatch changed as it started." } as const;
      if (work?.run.outcome === "running") await append(...decideFinish(work, finish, now));
    });
    return StartRunResponse.fromPartial({});
  };

  return {
    async startRun(request, call) {
      const terms = readTerms(request);
      const { roles, waitMs } = terms;
      const asksTriage = roles.length > 0 && context.peers.includes("triage");
      const services = asksTriage ? [context.name, "triage"] : [context.name];
      let held_back = "";
      const started = await waitForWork(context, call, { waitMs, services }, async () => {
        // Ready issues are still handed out while triage is down.
        const listed = asksTriage ? await triage.listStartable({ roles }, call).catch(unlessUnavailable) : undefined;
        return store.command(
          call,
          StartRunResponse,
          async (session) => {
            const fleet = fleetOf(await session.view.repository());
            held_back = heldBack(fleet, session.now) || heldBackByOutage(fleet.outages ?? [], request, session.now);
            return held_back ? undefined : start(session, call, terms, listed?.dispatches ?? []);
          },
          terms.takesIssues ? FOR_BEST : {},
        );
      });
      return started ? confirm(started, call) : StartRunResponse.fromPartial({ held_back });
    },
  };
}

/** Dispatches come first, since a person waits for each. */
async function start(
  session: TrackerSession,
  call: Call,
  terms: Terms,
  dispatches: readonly Dispatch[],
): Promise<StartRunResponse | undefined> {
  const { view } = session;
  const acting = await actingOf(session, call);
  let offer: Offer | undefined = (await offersOf(view, dispatches)).find(canStart);
  if (!offer && terms.takesIssues) {
    const issue = await bestToClaim(view, terms.filter, acting);
    offer = issue && { issue, job: await jobOfIssue(view, issue), dispatch: undefined };
  }
  if (!offer) return undefined;

  const leaseId = randomUUID();
  await session.append(...decideStart(offer, leaseId, terms, acting));
  const { run, job } = stateOf(await workUnder(view, leaseId));
  const failed = job.problem_run_id ? await view.runs.get(view.key(job.problem_run_id)) : undefined;
  return {
    run,
    lease: { id: leaseId, expires_at: run.expires_at },
    job,
    issue: offer.issue && (await presentIssue(view, offer.issue.id)),
    dispatch: offer.dispatch,
    failed_run: failed && withLog(failed),
    held_back: "",
  };
}
