import { z } from "zod";
import { oneOf } from "../../../libs/contracts/arguments.js";
import {
  CancelDispatchResponse,
  FinishDispatchResponse,
  Role,
  StartDispatchResponse,
} from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import { AGENT_ROLES } from "../../../libs/domain/triage/classify.js";
import { DISPATCH_STATES } from "../../../libs/domain/triage/states.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { REPLAN } from "../../../libs/server/sql/compiler.js";
import { inScope } from "../../../libs/server/sql/scope.js";
import type { TriageHandlers } from "../handlers.js";
import { digest } from "../store/ids.js";
import { type TriageStore, TriageView } from "../store/triage-view.js";
import { isAllowed } from "../verdicts/decide.js";
import { type Acting, decideCancel, decideFinish, decideStart } from "./decide.js";
import { answer, findDispatch, findStartable, present, presentAll } from "./queries.js";

export function dispatchHandlers(
  store: TriageStore,
): TriageHandlers<"listDispatches" | "getDispatch" | "startDispatch" | "finishDispatch" | "cancelDispatch"> {
  return {
    async listDispatches(request, call) {
      const state = oneOf("state", request.state, ["", ...DISPATCH_STATES, "all"]);
      const limit = pageLimit(request.limit);
      const rows = await store.db
        .selectFrom("dispatches")
        .select(["rank", "dispatch", "thread_key"])
        .where(inScope(call))
        .where("state", "in", state === "" ? ["waiting", "running"] : state === "all" ? DISPATCH_STATES : [state])
        .where("rank", ">", readPageToken(request.page_token, z.string()) ?? "")
        .orderBy("rank")
        .limit(limit + 1)
        .modifyEnd(REPLAN)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, ({ rank }) => rank);
      return { dispatches: await presentAll(new TriageView(store.db, ""), page), next_page_token };
    },

    async getDispatch(request, call) {
      const view = new TriageView(store.db, call.repository.id);
      const { dispatch, thread_key } = await findDispatch(view, request.id);
      const [thread, settings] = [await view.rows.threads.require(thread_key), await view.settings()];
      const limit = pageLimit(request.limit, { defaultLimit: 50, max: 100 });
      const rows = await store.db
        .selectFrom("thread_texts")
        .select(["position", "text"])
        .where("thread_key", "=", thread_key)
        .where("digest", "<>", digest(""))
        .where("position", ">", readPageToken(request.page_token, z.int()) ?? 0)
        .orderBy("position")
        .limit(limit + 1)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, ({ position }) => position);
      const texts = page.map(({ text }) => ({
        ...text,
        trusted: text.trusted || isAllowed(thread.thread.forge, text.author, settings),
      }));
      return { dispatch: present(dispatch, thread), texts, next_page_token };
    },

    startDispatch: (request, call) =>
      store.command(call, StartDispatchResponse, async ({ view, append }) => {
        const role = oneOf("role", request.role, ["", ...AGENT_ROLES]);
        const id = request.id || (await findStartable(view, role ? [role] : AGENT_ROLES, 1))[0]?.dispatch.id;
        if (!id) return { dispatch: undefined };
        const { dispatch, thread_key } = await findDispatch(view, id);
        await append(decideStart(dispatch, await view.rows.threads.require(thread_key)));
        return answer(view, id);
      }),

    finishDispatch: (request, call) =>
      store.command(call, FinishDispatchResponse, async ({ view, append }) => {
        await append(decideFinish((await findDispatch(view, request.id)).dispatch, request, actingOf(call)));
        return answer(view, request.id);
      }),

    cancelDispatch: ({ id, reason }, call) =>
      store.command(call, CancelDispatchResponse, async ({ view, append }) => {
        await append(...decideCancel((await findDispatch(view, id)).dispatch, reason, actingOf(call)));
        return answer(view, id);
      }),
  };
}

function actingOf({ actor, repository }: Call): Acting {
  return { account: actor.account, isMaintainer: repository.role >= Role.ROLE_MAINTAIN };
}
