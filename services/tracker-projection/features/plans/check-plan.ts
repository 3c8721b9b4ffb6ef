import { CheckPlanResponse, type PlannedIssue } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { asChildrenOf } from "../../model/plans/decide.js";
import { findFaults } from "../../model/plans/faults.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { EdgeTargets } from "../edges/targets.js";
import { commandContext } from "../issues/commands.js";
import { createPlanned, idsByKey, plannedEdges } from "../issues/plan.js";
import { findDeadlocked } from "./deadlock.js";

/** Looks up the repositories that these issues' edges name. */
export function targetsOf(store: TrackerStore, call: Call, issues: readonly PlannedIssue[]): Promise<EdgeTargets> {
  const named = issues.flatMap(plannedEdges).map(({ target }) => target);
  return EdgeTargets.of(store, call, named);
}

/**
 * Returns the faults of a plan for the issue `id`. It creates the issues and rolls that back, so that it finds just the
 * cycles and the unknown ids that an approval would.
 */
export async function checkPlan(
  store: TrackerStore,
  call: Call,
  id: string,
  issues: readonly PlannedIssue[],
): Promise<string[]> {
  const targets = await targetsOf(store, call, issues);
  const rollBack = new Refusal("invalid_argument", "The plan was only checked.");
  let faults: string[] = [];
  const attempt = async (session: TrackerSession): Promise<never> => {
    const issue = await session.view.issue(id);
    faults = findFaults(issues, issue.id, await commandContext(session, call));
    if (faults.length > 0) throw rollBack;
    try {
      const ids = await createPlanned(session, call, asChildrenOf(issue, issues), targets);
      faults = await describeDeadlocks(session.view, issue.id, idsByKey(issues, ids), issues);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      faults = [error.message];
    }
    throw rollBack;
  };
  await store
    .command({ ...call, requestId: "" }, CheckPlanResponse, attempt, { alone: true })
    .catch((error: unknown) => {
      if (error !== rollBack) throw error;
    });
  return faults;
}

/** Describes a deadlock under the planned issue, or else under the first of the plan's own epics that has one. */
async function describeDeadlocks(
  state: TrackerState,
  id: string,
  idOfKey: ReadonlyMap<string, string>,
  issues: readonly PlannedIssue[],
): Promise<string[]> {
  const keyOfId = new Map([...idOfKey].map(([key, created]) => [created, key]));
  for (const parent of new Set([id, ...issues.flatMap((issue) => issue.parent || [])])) {
    const stuck = await findDeadlocked(state, await state.issue(idOfKey.get(parent) ?? parent));
    const keys = stuck.flatMap((child) => keyOfId.get(child.id) ?? []);
    if (keys.length > 0) {
      const names = keys.map(quote).join(", ");
      return [
        `The plan has a cycle: ${quote(parent)} closes only after its children, and ${names} would wait for work that waits for it. Remove that dependency.`,
      ];
    }
  }
  return [];
}
