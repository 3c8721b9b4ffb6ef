import { SubmitNotificationResponse, type TriagedNotification } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { ForgeConfig } from "../../../libs/server/config/forges.js";
import type { ForgeConnection } from "../forges/connection.js";
import type { TriageHandlers } from "../handlers.js";
import type { Notifiers } from "../inbox/items.js";
import { type TriageStore, TriageView } from "../store/triage-view.js";
import { observeThread, threadIdOf } from "../threads/observe.js";
import { listNotifications } from "./queries.js";
import { readSubmitted } from "./submitted.js";
import { triage } from "./triage.js";

export interface NotificationParts {
  readonly store: TriageStore;
  readonly configs: Readonly<Record<string, ForgeConfig>>;
  readonly connections: ReadonlyMap<string, ForgeConnection>;
  readonly notifiers: Notifiers;
}

export function notificationHandlers({
  store,
  configs,
  connections,
  notifiers,
}: NotificationParts): TriageHandlers<"submitNotification" | "explainNotification" | "listNotifications"> {
  return {
    async submitNotification({ notification: given, closed }, call) {
      const notification = readSubmitted(given, call.repository.full_name, configs, Date.now());
      const { id, forge, repository, number, is_pr, actor, title, url } = notification;
      const connection = connections.get(forge);
      const threadId = threadIdOf(
        forge,
        { repository, number, isPr: is_pr },
        connection?.forge.numbersOverlap ?? false,
      );
      const standing = (await connection?.vouchFor(repository, actor)) ?? {
        own: false,
        writer: false,
        surfaceTo: call.actor.account,
      };
      const expect = (view: TriageView): void => {
        view.rows.notifications.expect([view.key(id)]);
        view.rows.threads.expect([view.key(threadId)]);
      };
      return store.command(
        call,
        SubmitNotificationResponse,
        async (session) => {
          const first = await session.view.rows.notifications.get(session.view.key(id));
          if (first) return { triaged: first.triaged, duplicate: true };
          if (threadId)
            await observeThread(session, { id: threadId, forge, repository, number, is_pr, title, url, closed });
          const triaged = await triage(session, { ...standing, notification, threadId, backlog: false }, notifiers);
          return { triaged: withRaw(triaged, ""), duplicate: false };
        },
        { expect },
      );
    },

    async explainNotification({ id }, call) {
      const view = new TriageView(store.db, call.repository.id);
      const row = await view.rows.notifications.get(view.key(id));
      if (row) return { triaged: withRaw(row.triaged, row.raw) };
      const message = `There is no notification ${quote(id)} in ${call.repository.full_name}: see "muster triage list".`;
      throw new Refusal("not_found", message, { id });
    },

    listNotifications: (request, call) => listNotifications(store.db, call.repository.id, request),
  };
}

function withRaw(triaged: TriagedNotification, raw: string): TriagedNotification {
  return { ...triaged, notification: triaged.notification && { ...triaged.notification, raw } };
}
