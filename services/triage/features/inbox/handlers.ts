import { oneOf } from "../../../../libs/contracts/arguments.js";
import {
  CaptureInboxItemResponse,
  CaptureServiceDefinition,
  HandInboxItemResponse,
  type InboxItem,
  MarkInboxItemResponse,
} from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { INBOX_STATES } from "../../../../libs/domain/triage/states.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { REPLAN } from "../../../../libs/server/sql/compiler.js";
import { inScope } from "../../../../libs/server/sql/scope.js";
import { selectPage } from "../../../../libs/server/sql/select-page.js";
import { decideCapture, decideHand, decideMark, type StoredItem } from "../../model/decide-inbox.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageContext, TriageHandlers } from "../context.js";

type Names = "listInbox" | "getInboxItem" | "markInboxItem" | "captureInboxItem" | "handInboxItem";

export function inboxHandlers({ store, bus }: TriageContext): TriageHandlers<Names> {
  const capture = bus.client("capture", CaptureServiceDefinition);
  const readItem = (id: string, call: Call): Promise<InboxItem> => findItem(new TriageState(store.db, ""), id, call);
  return {
    async listInbox(request, call) {
      const state = oneOf("state", request.state || "unread", [...INBOX_STATES, "all"]);
      const query = store.db
        .selectFrom("inbox_items")
        .select(["rank", "item"])
        .where("account", "=", call.actor.account)
        .where(inScope(call))
        .where("state", "in", state === "all" ? INBOX_STATES : [state])
        .modifyEnd(REPLAN);
      const { page, next_page_token } = await selectPage(query, request, { by: "rank", descending: true });
      return { items: page.map(({ item }) => item), next_page_token };
    },

    getInboxItem: async ({ id }, call) => ({ item: await readItem(id, call) }),

    markInboxItem: (request, call) =>
      store.command(call, MarkInboxItemResponse, async ({ view, append, now }) => {
        await append(...decideMark(await findItem(view, request.id, call), request, now));
        return { item: await findItem(view, request.id, call) };
      }),

    async captureInboxItem({ id }, call) {
      const { title, summary, url, issue_id: known } = await readItem(id, call);
      // The item's id is the request id, so a retry after a failure between the two steps gets the same issue.
      const statement = { request_id: id, problem: title.trim() || summary, current_behavior: `${summary}\n${url}` };
      const issue_id = known || (await capture.captureIssue(statement, call)).issue?.id;
      return store.command(call, CaptureInboxItemResponse, async ({ view, append }) => {
        await append(...decideCapture(await findItem(view, id, call), issue_id));
        return { item: await findItem(view, id, call) };
      });
    },

    handInboxItem: ({ id, role }, call) =>
      store.command(call, HandInboxItemResponse, async ({ view, append, now, position }) => {
        const item = await findItem(view, id, call);
        const { triaged } = (await view.rows.notifications.get(view.key(item.notification_id))) ?? {};
        const thread = triaged?.thread_id ? await view.rows.threads.require(view.key(triaged.thread_id)) : undefined;
        await append(...decideHand(item, thread, { role, reason: triaged?.notification?.reason ?? "", now, position }));
        return { item: await findItem(view, id, call) };
      }),
  };
}

/** Another account's item is reported as missing, and so is an item of a repository that the caller cannot see. */
async function findItem(view: TriageState, id: string, call: Call): Promise<StoredItem> {
  const row = await view.rows.inbox_items.get(id);
  const named = call.context.repository;
  const isVisible = row && (named ? named.id === row.repository_id : call.canSee(row.repository_id));
  if (isVisible && row.account === call.actor.account) return row.item;
  throw new Refusal("not_found", `Your inbox has no item ${quote(id)}: see "muster inbox --state all".`, { id });
}
