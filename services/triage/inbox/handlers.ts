import { z } from "zod";
import { invalid, oneOf } from "../../../libs/contracts/arguments.js";
import { durationArgument } from "../../../libs/contracts/duration.js";
import {
  CaptureInboxItemResponse,
  type CaptureServiceDefinition,
  HandInboxItemResponse,
  type InboxItem,
  InboxItemMarked,
  MarkInboxItemResponse,
} from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { AGENT_ROLES, classify } from "../../../libs/domain/triage/classify.js";
import { INBOX_STATES } from "../../../libs/domain/triage/states.js";
import type { BusClient } from "../../../libs/server/bus/bus.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { REPLAN } from "../../../libs/server/sql/compiler.js";
import { inScope } from "../../../libs/server/sql/scope.js";
import { decideQueue, dispatchIdFor } from "../dispatches/decide.js";
import type { TriageHandlers } from "../handlers.js";
import { type TriageSession, type TriageStore, TriageView } from "../store/triage-view.js";

const USUAL_SNOOZE_MS = 24 * 3_600_000;

export function inboxHandlers(
  store: TriageStore,
  capture: BusClient<typeof CaptureServiceDefinition>,
): TriageHandlers<"listInbox" | "getInboxItem" | "markInboxItem" | "captureInboxItem" | "handInboxItem"> {
  const readItem = (id: string, call: Call): Promise<InboxItem> => findItem(new TriageView(store.db, ""), id, call);
  return {
    async listInbox(request, call) {
      const state = oneOf("state", request.state || "unread", [...INBOX_STATES, "all"]);
      const [limit, before] = [pageLimit(request.limit), readPageToken(request.page_token, z.string())];
      const rows = await store.db
        .selectFrom("inbox_items")
        .select(["rank", "item"])
        .where("account", "=", call.actor.account)
        .where(inScope(call))
        .where("state", "in", state === "all" ? INBOX_STATES : [state])
        .$if(before !== undefined, (query) => query.where("rank", "<", before ?? ""))
        .orderBy("rank", "desc")
        .limit(limit + 1)
        .modifyEnd(REPLAN)
        .execute();
      const { page, next_page_token } = toPage(rows, limit, ({ rank }) => rank);
      return { items: page.map(({ item }) => item), next_page_token };
    },

    getInboxItem: async ({ id }, call) => ({ item: await readItem(id, call) }),

    markInboxItem: (request, call) =>
      store.command(call, MarkInboxItemResponse, async (session) => {
        const state = oneOf("state", request.state, ["read", "unread", "snoozed"]);
        const ms = durationArgument("duration", request.duration);
        if (ms !== undefined && state !== "snoozed") throw invalid("duration", "is for snoozing: leave it out");
        const item = await findItem(session.view, request.id, call);
        const snoozed_until = state === "snoozed" ? new Date(session.now + (ms ?? USUAL_SNOOZE_MS)).toISOString() : "";
        return item.state === state && !snoozed_until ? { item } : mark(session, item, { state, snoozed_until });
      }),

    async captureInboxItem({ id }, call) {
      const { title, summary, url, issue_id: known } = await readItem(id, call);
      // The item's id makes a second try, after a failure between the two steps, find the first one's issue.
      const statement = { request_id: id, problem: title.trim() || summary, current_behavior: `${summary}\n${url}` };
      const issue_id = known || (await capture.captureIssue(statement, call)).issue?.id;
      return store.command(call, CaptureInboxItemResponse, async (session) => {
        const item = await findItem(session.view, id, call);
        return item.state === "captured" ? { item } : mark(session, item, { state: "captured", issue_id });
      });
    },

    handInboxItem: (request, call) =>
      store.command(call, HandInboxItemResponse, async (session) => {
        const { view, append, now, position } = session;
        const item = await findItem(view, request.id, call);
        const { notification_id } = item;
        const { triaged } = (await view.rows.notifications.get(view.key(notification_id))) ?? {};
        if (!triaged?.thread_id) {
          throw invalid(
            "id",
            "is an item about no thread on a forge: capture it, so that an agent can claim the issue",
          );
        }
        const usual = classify(triaged.notification?.reason ?? "").role || "implementer";
        const role = oneOf("role", request.role || usual, AGENT_ROLES);
        if (item.state === "handed") return { item };
        const thread = await view.rows.threads.require(view.key(triaged.thread_id));
        const dispatch_id = dispatchIdFor(thread, position);
        const cause = { reason: "handed", role, notification_id, timestamp: new Date(now).toISOString(), count: 1 };
        await append(decideQueue(thread, dispatch_id, cause));
        return mark(session, item, { state: "handed", dispatch_id });
      }),
  };
}

/** Somebody else's item, and one of a repository that the caller can no longer see, are as good as missing. */
async function findItem(view: TriageView, id: string, call: Call): Promise<InboxItem> {
  const row = await view.rows.inbox_items.get(id);
  const named = call.context.repository;
  const isVisible = row && (named ? named.id === row.repository_id : call.canSee(row.repository_id));
  if (isVisible && row.account === call.actor.account) return row.item;
  throw new Refusal("not_found", `Your inbox has no item ${quote(id)}: see "muster inbox --state all".`, { id });
}

async function mark(
  { view, append }: TriageSession,
  { id }: InboxItem,
  change: Partial<InboxItemMarked>,
): Promise<{ item: InboxItem }> {
  await append({ $case: "inbox_item_marked", value: InboxItemMarked.fromPartial({ ...change, item_id: id }) });
  return { item: (await view.rows.inbox_items.require(id)).item };
}
