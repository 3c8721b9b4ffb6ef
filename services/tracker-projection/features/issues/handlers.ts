import {
  AddCommentResponse,
  CloseIssueResponse,
  CreateIssueResponse,
  CreateIssuesResponse,
  DeleteIssueResponse,
  type PlannedIssue,
  ReopenIssueResponse,
  SetSubscriptionResponse,
  UpdateIssueResponse,
} from "../../../../libs/contracts/index.js";
import type { Codec } from "../../../../libs/contracts/service-definition.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { edgeRemoval } from "../../model/edges/decide.js";
import {
  decideClose,
  decideComment,
  decideDelete,
  decideReopen,
  decideSubscription,
  decideUpdate,
} from "../../model/issues/decide.js";
import { toCard } from "../../model/issues/messages.js";
import { checkPlanByRun, checkUpdateByRun } from "../../model/issues/run-limits.js";
import { checkOwnership } from "../../model/sources/ownership.js";
import { timeOfMs } from "../../model/time.js";
import { expectNextIds } from "../../store/projections/ids.js";
import type { TrackerSession, TrackerStore, TrackerView } from "../../store/tracker-view.js";
import { setParent } from "../edges/add-edge.js";
import { EdgeTargets } from "../edges/targets.js";
import type { TrackerHandlers } from "../handlers.js";
import { issueCommand, readIssue } from "./commands.js";
import { requireMayFileIssues } from "./may-file.js";
import { checkPlanSize, createPlanned, idsByKey, plannedEdges } from "./plan.js";
import { updateIssues } from "./update-many.js";

/** A plan with more issues than this counts as a long write. */
const LONG_PLAN = 500;

export function issueHandlers(
  store: TrackerStore,
): TrackerHandlers<
  | "createIssue"
  | "createIssues"
  | "updateIssue"
  | "updateIssues"
  | "addComment"
  | "closeIssue"
  | "reopenIssue"
  | "deleteIssue"
  | "setSubscription"
> {
  /** Creates the planned issues, and builds the response from their ids. */
  const create = async <Response>(
    call: Call,
    codec: Codec<Response>,
    { plan, alone }: { plan: readonly PlannedIssue[]; alone: boolean },
    respond: (view: TrackerView, ids: string[]) => Promise<Response>,
  ): Promise<Response> => {
    checkPlanByRun(plan, call.actor);
    const named = plan.flatMap(plannedEdges).map(({ target }) => target);
    const targets = await EdgeTargets.of(store, call, named);
    const work = async (session: TrackerSession): Promise<Response> => {
      await requireMayFileIssues(session.view, call.actor);
      return respond(session.view, await createPlanned(session, call, plan, targets));
    };
    // A plan locks the other repositories only at its end.
    const options = alone ? { alone } : { locks: targets.locks };
    const expect = (view: TrackerView): void => expectNextIds(view, call.repository.prefix);
    const run = (): Promise<Response> => store.command(call, codec, work, { ...options, expect });
    return plan.length > LONG_PLAN ? store.longWrites.run(call.repository.id, run) : run();
  };

  return {
    createIssue: (request, call) =>
      create(call, CreateIssueResponse, { plan: [{ ...request, key: "" }], alone: false }, async (view, [id = ""]) => ({
        issue: await readIssue(view, id),
      })),

    async createIssues({ issues: plan }, call) {
      checkPlanSize(plan);
      return create(call, CreateIssuesResponse, { plan, alone: true }, async (view, ids) => ({
        issues: ids.map((id) => toCard(view.node(view.key(id)))),
        ids: Object.fromEntries(idsByKey(plan, ids)),
      }));
    },

    async updateIssue(request, call) {
      checkUpdateByRun(request, call.actor);
      const parent = request.parent?.trim();
      const targets = await EdgeTargets.of(store, call, parent ? [parent] : []);
      const options = { id: request.id, locks: targets.locks };
      return issueCommand(store, call, UpdateIssueResponse, options, async (session, issue, context) => {
        const { view, append } = session;
        await append(...checkOwnership(issue, decideUpdate(issue, await view.textsOf(issue), request, context)));
        if (parent !== undefined)
          await setParent(session, call, issue.key, parent ? await targets.find(view, parent) : undefined);
        return { issue: await readIssue(view, issue.id) };
      });
    },

    updateIssues: (request, call) => updateIssues(store, request, call),

    addComment: (request, call) =>
      issueCommand(store, call, AddCommentResponse, request, async ({ append }, issue, { account, now }) => {
        await append(...decideComment(issue, request, now));
        const comment = { author: account, text: request.text, created_at: timeOfMs(now), run_id: call.actor.run_id };
        return { issue_id: issue.id, comment };
      }),

    closeIssue: (request, call) =>
      issueCommand(store, call, CloseIssueResponse, request, async ({ view, append }, issue, context) => {
        const events = decideClose(issue, await view.textsOf(issue), request, context);
        const unblocked = await view.madeReadyBy(() => append(...events));
        return { issue: await readIssue(view, issue.id), unblocked: unblocked.map(toCard) };
      }),

    reopenIssue: (request, call) =>
      issueCommand(store, call, ReopenIssueResponse, request, async ({ view, append }, issue) => {
        await append(...checkOwnership(issue, decideReopen(issue, request.reason)));
        return { issue: await readIssue(view, issue.id) };
      }),

    deleteIssue: (request, call) =>
      issueCommand(store, call, DeleteIssueResponse, request, async ({ view, append }, issue, context) => {
        const deletion = checkOwnership(issue, [decideDelete(issue, request, context)]);
        const links = [...(await view.neighboursOf(issue, "out")), ...(await view.neighboursOf(issue, "in"))];
        const unblocked = await view.madeReadyBy(async () => {
          for (const edge of new Set(links.map((link) => link.edge))) await append(edgeRemoval(edge));
          await append(...deletion);
        });
        return { id: issue.id, unblocked: unblocked.map(toCard) };
      }),

    setSubscription: ({ id, subscribed }, call) =>
      store.command(call, SetSubscriptionResponse, async ({ view, append }) => {
        const issue = await view.issue(id);
        await append(...decideSubscription(issue, call.actor.account, subscribed));
        return { id: issue.id, subscribed };
      }),
  };
}
