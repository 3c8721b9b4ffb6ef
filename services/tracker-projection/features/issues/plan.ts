import { takeTurns } from "../../../../libs/common/take-turns.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { PlannedIssue } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { MAX_EDGES } from "../../../../libs/domain/issues/limits.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { invalidField, tooMany } from "../../model/arguments.js";
import { PARENT } from "../../model/edges/edge-types.js";
import { decideCreate } from "../../model/issues/decide.js";
import { nextIds } from "../../store/projections/ids.js";
import type { TrackerSession } from "../../store/tracker-view.js";
import { addEdge } from "../edges/add-edge.js";
import { FarChecks } from "../edges/far-checks.js";
import type { EdgeTargets } from "../edges/targets.js";
import { commandContext } from "./commands.js";

const MAX_PLANNED_ISSUES = 20_000;

/** The edges that a planned issue asks for. Each target is an id, or the key of another issue of the plan. */
export function plannedEdges({
  parent,
  depends_on,
  discovered_from,
}: PlannedIssue): { target: string; type: string }[] {
  return [
    { target: parent, type: PARENT },
    ...depends_on.map((target) => ({ target, type: "blocks" })),
    { target: discovered_from, type: "discovered-from" },
  ]
    .map(({ target, type }) => ({ target: target.trim(), type }))
    .filter(({ target }) => target !== "");
}

/** Creates the issues and then their edges, and returns the ids in order. A plan's key wins over an equal issue id. */
export async function createPlanned(
  session: TrackerSession,
  call: Call,
  plan: readonly PlannedIssue[],
  targets: EdgeTargets,
): Promise<string[]> {
  const { view } = session;
  const ids = await nextIds(view, call.repository.prefix, plan.length);
  const context = await commandContext(session, call);
  const idOfKey = idsByKey(plan, ids);
  const entries = plan.map((planned, index) => ({ planned, id: ids[index] ?? "", prefix: errorPrefix(plan, index) }));

  const creations: EventBody[] = [];
  for (const { planned, id, prefix } of entries) {
    await withPrefix(prefix, () => checkEdgeCount(planned));
    creations.push(await withPrefix(prefix, () => decideCreate({ ...planned, id }, context)));
    if (plan.length > 1) await takeTurns();
  }
  const outside = plan.flatMap(plannedEdges).filter(({ target }) => !idOfKey.has(target));
  await view.issues.load([...ids, ...outside.map(({ target }) => target)].map((id) => view.key(id)));
  // Targets are looked up before anything is created, so that a mistyped id cannot match one of the new issues.
  for (const { planned, prefix } of entries) {
    for (const { target } of plannedEdges(planned)) {
      if (!idOfKey.has(target)) await withPrefix(prefix, () => targets.find(view, target));
    }
  }

  for (const creation of creations) await session.append(creation);
  const bulk = { farChecks: new FarChecks(), aliases: new Map([...idOfKey].map(([key, id]) => [id, key])) };
  if (plan.length > 1) await view.mirrors.load(ids.map((id) => view.key(id)));
  for (const { planned, id, prefix } of entries) {
    for (const { target, type } of plannedEdges(planned)) {
      const to = await targets.find(view, idOfKey.get(target) ?? target);
      await withPrefix(prefix, () => addEdge(session, call, { from: view.node(view.key(id)), to, type }, bulk));
    }
  }
  await bulk.farChecks.run(session, targets);
  return ids;
}

export function checkPlanSize({ length }: readonly PlannedIssue[]): void {
  if (length === 0) throw invalidField("issues", "The plan has no issues: give at least one.");
  if (length > MAX_PLANNED_ISSUES) {
    const message = `The plan has over ${MAX_PLANNED_ISSUES.toLocaleString("en")} issues: split it, or import them.`;
    throw new Refusal("too_large", message, { field: "issues" });
  }
}

/** `addEdge` checks this limit too, but only after every target has been looked up. */
function checkEdgeCount(planned: PlannedIssue): void {
  if (new Set(plannedEdges(planned).map(({ target }) => target)).size > MAX_EDGES) throw tooMany("edges", "The issue");
}

export function idsByKey(plan: readonly PlannedIssue[], ids: readonly string[]): Map<string, string> {
  const idOfKey = new Map<string, string>();
  for (const [index, planned] of plan.entries()) {
    const key = planned.key.trim();
    if (idOfKey.has(key)) {
      throw new Refusal("invalid_argument", `Two issues of the plan have the key ${quote(key)}: rename one.`, { key });
    }
    if (key !== "") idOfKey.set(key, ids[index] ?? "");
  }
  return idOfKey;
}

function errorPrefix(plan: readonly PlannedIssue[], index: number): string {
  if (plan.length === 1) return "";
  const key = plan[index]?.key;
  return `Issue ${key ? quote(key) : index + 1} of the plan: `;
}

/** Runs a step, and prefixes any refusal's message with the issue of the plan that it is about. */
async function withPrefix<Result>(prefix: string, step: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Refusal) || prefix === "") throw error;
    throw new Refusal(error.reason, prefix + error.message, error.metadata, { cause: error.cause });
  }
}
