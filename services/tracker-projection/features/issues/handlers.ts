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
import type { Call } from "../../../../libs/server/bus/call.js";
import type { Locks } from "../../../../libs/server/event-store/session.js";
import { edgeRemoval } from "../../model/edges/decide.js";
import {
  decideClose,
  decideComment,
  decideDelete,
  decideReopen,
  decideSubscription,
  decideUpdate,
} from "../../model/issues/decide.js";
import { presentIssue, toCard } from "../../model/issues/messages.js";
import { unlessOwned } from "../../model/sources/ownership.js";
import { timeOfMs } from "../../model/time.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { moveUnder } from "../edges/add-edge.js";
import { Targets } from "../edges/targets.js";
import type { TrackerHandlers } from "../handlers.js";
import { aboutIssue, actingOf, issueToChange } from "./commands.js";
import { checkPlanSize, createPlanned, keysOf, plannedEdges } from "./plan.js";

export function issueHandlers(
  store: TrackerStore,
): TrackerHandlers<
  | "createIssue"
  | "createIssues"
  | "updateIssue"
  | "addComment"
  | "closeIssue"
  | "reopenIssue"
  | "deleteIssue"
  | "setSubscription"
> {
  const prepare = async (call: Call, plan: readonly PlannedIssue[]): Promise<[Targets, Locks | undefined]> => {
    const targets = await Targets.of(
      store,
      call,
      plan.flatMap(plannedEdges).map(({ target }) => target),
    );
    // Nothing waits on a new issue, unless through its parent. Without one it can close no cycle with older issues.
    return [targets, targets.locks({ ordersWork: plan.some(({ parent }) => parent !== "") })];
  };

  return {
    async createIssue(request, call) {
      const plan = [{ ...request, key: "" }];
      const [targets, locks] = await prepare(call, plan);
      return store.command(
        call,
        CreateIssueResponse,
        async (session) => {
          const [id = ""] = await createPlanned(session, call, plan, targets);
          return { issue: await presentIssue(session.view, id) };
        },
        { locks },
      );
    },

    async createIssues({ issues: plan }, call) {
      checkPlanSize(plan);
      const [targets, locks] = await prepare(call, plan);
      return store.command(
        call,
        CreateIssuesResponse,
        async (session) => {
          const { view } = session;
          const ids = await createPlanned(session, call, plan, targets);
          return {
            issues: ids.map((id) => toCard(view.node(view.key(id)))),
            ids: Object.fromEntries(keysOf(plan, ids)),
          };
        },
        { locks, alone: true },
      );
    },

    async updateIssue(request, call) {
      const parent = request.parent?.trim();
      const targets = await Targets.of(store, call, parent ? [parent] : []);
      return store.command(
        call,
        UpdateIssueResponse,
        async (session) => {
          const { view } = session;
          const issue = await issueToChange(session, request.id);
          const events = decideUpdate(issue, await view.textsOf(issue), request, await actingOf(session, call));
          await session.append(...unlessOwned(issue, events));
          if (parent !== undefined)
            await moveUnder(session, call, issue.key, parent ? await targets.find(view, parent) : undefined);
          return { issue: await presentIssue(view, issue.id) };
        },
        { ...aboutIssue(request.id, { texts: true }), locks: targets.locks({ ordersWork: Boolean(parent) }) },
      );
    },

    addComment: (request, call) =>
      store.command(
        call,
        AddCommentResponse,
        async (session) => {
          const issue = await issueToChange(session, request.id);
          await session.append(...decideComment(issue, request, session.now));
          return {
            issue_id: issue.id,
            comment: { author: call.actor.account, text: request.text, created_at: timeOfMs(session.now) },
          };
        },
        aboutIssue(request.id, { texts: true }),
      ),

    closeIssue: (request, call) =>
      store.command(
        call,
        CloseIssueResponse,
        async (session) => {
          const { view } = session;
          const issue = await issueToChange(session, request.id);
          const events = decideClose(issue, await view.textsOf(issue), request, await actingOf(session, call));
          const unblocked = await view.readiedBy(() => session.append(...events));
          return { issue: await presentIssue(view, issue.id), unblocked: unblocked.map(toCard) };
        },
        aboutIssue(request.id, { texts: true }),
      ),

    reopenIssue: (request, call) =>
      store.command(call, ReopenIssueResponse, async (session) => {
        const issue = await issueToChange(session, request.id);
        await session.append(...unlessOwned(issue, decideReopen(issue, request.reason)));
        return { issue: await presentIssue(session.view, request.id) };
      }),

    deleteIssue: (request, call) =>
      store.command(call, DeleteIssueResponse, async (session) => {
        const { view } = session;
        const issue = await issueToChange(session, request.id);
        const deletion = unlessOwned(issue, [decideDelete(issue, request, await actingOf(session, call))]);
        const links = [...(await view.neighboursOf(issue, "out")), ...(await view.neighboursOf(issue, "in"))];
        const unblocked = await view.readiedBy(async () => {
          for (const edge of new Set(links.map((link) => link.edge))) await session.append(edgeRemoval(edge));
          await session.append(...deletion);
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
