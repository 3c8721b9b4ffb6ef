import { ApproveChangeResponse, EditPlanResponse, GetPlanResponse } from "../../../../libs/contracts/index.js";
import { toCard } from "../../model/issues/messages.js";
import {
  asChildrenOf,
  decideEdit,
  decidePlanApproval,
  digestOf,
  planChanged,
  requireWaiting,
  stateOf,
} from "../../model/plans/decide.js";
import { refuseFaults, withKeys } from "../../model/plans/faults.js";
import { graphOfPlan } from "../../model/plans/graph.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { jobOfIssue } from "../fleet/queries.js";
import { approveChange } from "../fleet/steering-handlers.js";
import type { FleetHandlers } from "../handlers.js";
import { createPlanned } from "../issues/plan.js";
import { checkPlan, targetsOf } from "./check-plan.js";
import { findPlanRows, requirePlanRows } from "./queries.js";

export function planHandlers(
  store: TrackerStore,
): FleetHandlers<"checkPlan" | "getPlan" | "editPlan" | "approveChange"> {
  return {
    checkPlan: async ({ id, issues }, call) => ({ faults: await checkPlan(store, call, id, withKeys(issues)) }),

    getPlan: ({ id }, call) =>
      readAt(store, call, "", async (snapshot) => {
        const rows = await requirePlanRows(snapshot, id);
        const created_ids = [...(rows.plan?.created_ids ?? [])];
        const graph = graphOfPlan(rows.plan?.plan.issues ?? []);
        return GetPlanResponse.fromPartial({
          ...rows.plan,
          ...graph,
          created_ids,
          issue_id: rows.issue.id,
          state: stateOf(rows),
        });
      }),

    async editPlan({ id, digest, ...request }, call) {
      const issues = withKeys(request.issues);
      const { issue } = await readAt(store, call, "", (snapshot) => requirePlanRows(snapshot, id));
      const faults = await checkPlan(store, call, issue.id, issues);
      return store.command(call, EditPlanResponse, async ({ view, append }) => {
        const rows = requireWaiting(await requirePlanRows(view, id), digest);
        refuseFaults(faults);
        const events = decideEdit(rows, issues);
        await append(...events);
        return { digest: digestOf(issues), changed: events.length > 0 };
      });
    },

    async approveChange(request, call) {
      // The plan is read before the command, because the repositories that its edges name are looked up first. If this
      // fails, the command either fails in the same way or is a retry that gets its stored response.
      const before = await readAt(store, call, "", (snapshot) => findPlanRows(snapshot, request.id)).catch(() => {});
      const targets = await targetsOf(store, call, before?.plan?.plan.issues ?? []);
      const approve = async (session: TrackerSession): Promise<ApproveChangeResponse> => {
        const { view } = session;
        const found = await findPlanRows(view, request.id);
        const isAboutPlan = found?.plan && found.plan.run_id === found.job.job.run_id;
        if (!isAboutPlan) return { ...(await approveChange(session, request)), created: [] };
        const rows = requireWaiting(found, request.digest);
        if (rows.plan.digest !== before?.plan?.digest) throw planChanged(rows.issue.id);
        const ids = await createPlanned(session, call, asChildrenOf(rows.issue, rows.plan.plan.issues), targets);
        await session.append(...decidePlanApproval(rows, ids));
        const created = ids.map((id) => toCard(view.node(view.key(id))));
        return { job: (await jobOfIssue(view, rows.issue)).job, created };
      };
      return store.command(call, ApproveChangeResponse, approve, { alone: before?.plan !== undefined });
    },
  };
}
