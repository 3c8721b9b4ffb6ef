import { type UpdateIssuesRequest, UpdateIssuesResponse } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { invalidField } from "../../model/arguments.js";
import { type Action, decideForOne, readAction } from "../../model/bulk/decide.js";
import { isParent, PARENT } from "../../model/edges/edge-types.js";
import { isNarrowed, readFilter } from "../../model/issues/filter.js";
import { toCard } from "../../model/issues/messages.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { checkFilter, matching } from "../../store/issue-filter.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { refuseCycle, setParent } from "../edges/add-edge.js";
import { FarChecks } from "../edges/far-checks.js";
import { EdgeTargets } from "../edges/targets.js";
import { commandContext, issueToChange } from "./commands.js";

const MAX_ISSUES = 1_000;

/** Changes all of the chosen issues in one transaction, so a refusal for any one of them changes none. */
export async function updateIssues(
  store: TrackerStore,
  request: UpdateIssuesRequest,
  call: Call,
): Promise<UpdateIssuesResponse> {
  const [action, parent] = [readAction(request), request.parent?.trim()];
  const targets = await EdgeTargets.of(store, call, parent ? [parent] : []);
  if (request.preview) return readAt(store, call, "", (state) => preview(state, action, request, targets, call));

  const work = async (session: TrackerSession): Promise<UpdateIssuesResponse> => {
    const { view } = session;
    const [chosen, context] = [await choose(view, request), await commandContext(session, call)];
    await view.words.load(chosen.map(({ key }) => key));
    const [changed, farChecks] = [new Set<string>(), new FarChecks()];
    const madeReady = await view.madeReadyBy(async () => {
      for (const { id, key } of chosen) {
        const issue = await issueToChange(session, id);
        const start = session.position;
        await session.append(...decideForOne(action, issue, await view.textsOf(issue), request, context));
        if (parent !== undefined)
          await setParent(session, call, key, parent ? await targets.find(view, parent) : undefined, { farChecks });
        if (session.position > start) changed.add(key);
      }
    });
    await farChecks.run(session, targets);
    return {
      changed: [...changed].map((key) => toCard(view.node(key))),
      unchanged: chosen.length - changed.size,
      unblocked: madeReady.filter(({ key }) => !changed.has(key)).map(toCard),
      open_children:
        action === "close"
          ? await countOpenChildren(
              view,
              [...changed].map((key) => view.node(key)),
            )
          : 0,
    };
  };
  return store.command(call, UpdateIssuesResponse, work, { alone: true });
}

async function preview(
  state: TrackerState,
  action: Action,
  request: UpdateIssuesRequest,
  targets: EdgeTargets,
  call: Call,
): Promise<UpdateIssuesResponse> {
  const [chosen, context] = [
    await choose(state, request),
    await commandContext({ view: state, now: Date.now() }, call),
  ];
  const newParent = request.parent?.trim() ? (await targets.find(state, request.parent)).key : "";
  const parents = request.parent === undefined ? undefined : await state.neighbours(chosen, "out", isParent);
  const changed: IssueRow[] = [];
  for (const issue of chosen) {
    const events = decideForOne(action, issue, await state.textsOf(issue), request, context);
    const current = parents?.get(issue.key)?.map(({ issue: { far_key, key } }) => far_key ?? key);
    if (newParent && !current?.includes(newParent))
      await refuseCycle(state, call, { from_key: issue.key, to_key: newParent, type: PARENT });
    if (events.length > 0 || (current && current.join() !== newParent)) changed.push(issue);
  }
  const open_children = action === "close" ? await countOpenChildren(state, changed) : 0;
  return { changed: changed.map(toCard), unchanged: chosen.length - changed.length, unblocked: [], open_children };
}

/** Counts the children in this repository that are neither closed nor being closed with their parents. */
async function countOpenChildren(state: TrackerState, closing: readonly IssueRow[]): Promise<number> {
  const children = [...(await state.neighbours(closing, "in", isParent)).values()].flat();
  const open = new Set(children.flatMap(({ issue }) => (issue.live && issue.category !== "closed" ? issue.key : [])));
  for (const { key } of closing) open.delete(key);
  return open.size;
}

/** Loads the issues that the request names or matches, with their texts. */
async function choose(state: TrackerState, request: UpdateIssuesRequest): Promise<IssueRow[]> {
  const [ids, filter] = [[...new Set(request.ids.map((id) => id.trim()))], readFilter(request.filter)];
  const isFiltered = isNarrowed(filter) || filter.category !== undefined || filter.ready;
  if (isFiltered === ids.length > 0)
    throw invalidField("ids", "Choose the issues in one way: give either their ids, or a filter with a condition.");
  await checkFilter(state, filter);
  const matches = matching(state, filter)
    .orderBy("rank")
    .limit(MAX_ISSUES + 1);
  const issues = isFiltered ? await state.issues.fetch(matches.modifyEnd(REPLAN)) : [];
  if (issues.length + ids.length > MAX_ISSUES) {
    const message = `This would change over ${MAX_ISSUES.toLocaleString("en")} issues: choose fewer at a time.`;
    throw new Refusal("too_large", message, { field: isFiltered ? "filter" : "ids" });
  }
  await state.issues.load(ids.map((id) => state.key(id)));
  for (const id of ids) issues.push(await state.issue(id));
  await state.texts.load(issues.map(({ key }) => key));
  return issues;
}
