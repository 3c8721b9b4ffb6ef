import { oneOf } from "../../../../libs/contracts/arguments.js";
import {
  CancelDispatchResponse,
  FinishDispatchResponse,
  FleetServiceDefinition,
  type GetFleetResponse,
  Role,
  StartDispatchResponse,
} from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { AGENT_ROLES } from "../../../../libs/domain/triage/classify.js";
import { DISPATCH_STATES } from "../../../../libs/domain/triage/states.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { inScope } from "../../../../libs/server/sql/scope.js";
import { selectPage } from "../../../../libs/server/sql/select-page.js";
import { type Caller, decideCancel, decideFinish, decideStart, heldBackBy } from "../../model/decide-dispatch.js";
import { isOnAllowList } from "../../model/decide-verdict.js";
import { shortHash } from "../../model/ids.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageStore } from "../../store/triage-view.js";
import type { TriageHandlers } from "../context.js";
import { countStartedByHand, findDispatch, findStartable, readDispatch, withThread, withThreads } from "./queries.js";

export function dispatchHandlers(
  store: TriageStore,
  { bus, peers }: ServiceContext,
): TriageHandlers<"listDispatches" | "getDispatch" | "startDispatch" | "finishDispatch" | "cancelDispatch"> {
  const readFleet = async ({ context }: Call): Promise<GetFleetResponse | undefined> =>
    peers.includes("tracker-projection")
      ? bus.client("tracker-projection", FleetServiceDefinition).getFleet({}, { context })
      : undefined;
  return {
    async listDispatches(request, call) {
      const state = oneOf("state", request.state, ["", ...DISPATCH_STATES, "all"]);
      const query = store.db
        .selectFrom("dispatches")
        .select(["rank", "dispatch", "thread_key"])
        .where(inScope(call))
        .where("state", "in", state === "" ? ["waiting", "running"] : state === "all" ? DISPATCH_STATES : [state]);
      const { page, next_page_token } = await selectPage(query.modifyEnd(REPLAN), request, { by: "rank" });
      return { dispatches: await withThreads(new TriageState(store.db, ""), page), next_page_token };
    },

    async getDispatch(request, call) {
      const view = new TriageState(store.db, call.repository.id);
      const { dispatch, thread_key } = await findDispatch(view, request.id);
      const [thread, settings] = [await view.rows.threads.require(thread_key), await view.settings()];
      const query = store.db
        .selectFrom("thread_texts")
        .select(["position", "text"])
        .where("thread_key", "=", thread_key)
        .where("digest", "<>", shortHash(""));
      const order = { by: "position", numeric: true, defaultLimit: 50, max: 100 } as const;
      const { page, next_page_token } = await selectPage(query, request, order);
      const texts = page.map(({ text }) => ({
        ...text,
        trusted: text.trusted || isOnAllowList(thread.thread.forge, text.author, settings),
      }));
      return { dispatch: withThread(dispatch, thread), texts, next_page_token };
    },

    async startDispatch(request, call) {
      const fleet = await readFleet(call);
      return store.command(call, StartDispatchResponse, async ({ view, append }) => {
        const role = oneOf("role", request.role, ["", ...AGENT_ROLES]);
        const held_back = heldBackBy(fleet, await countStartedByHand(view));
        if (held_back && request.id) throw new Refusal("wrong_dispatch_state", held_back, { id: request.id });
        const id = request.id || (await findStartable(view, role ? [role] : AGENT_ROLES, 1))[0]?.dispatch.id;
        if (held_back) return { dispatch: undefined, held_back };
        if (!id) return { dispatch: undefined };
        const { dispatch, thread_key } = await findDispatch(view, id);
        await append(decideStart(dispatch, await view.rows.threads.require(thread_key)));
        return readDispatch(view, id);
      });
    },

    finishDispatch: (request, call) =>
      store.command(call, FinishDispatchResponse, async ({ view, append }) => {
        await append(decideFinish((await findDispatch(view, request.id)).dispatch, request, callerOf(call)));
        return readDispatch(view, request.id);
      }),

    cancelDispatch: ({ id, reason }, call) =>
      store.command(call, CancelDispatchResponse, async ({ view, append }) => {
        await append(...decideCancel((await findDispatch(view, id)).dispatch, reason, callerOf(call)));
        return readDispatch(view, id);
      }),
  };
}

function callerOf({ actor, repository }: Call): Caller {
  return { account: actor.account, isMaintainer: repository.role >= Role.ROLE_MAINTAIN };
}
