import {
  type Notification,
  SubmitNotificationResponse,
  type TriagedNotification,
} from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { ForgeError } from "../../../../libs/server/forge-api/forge-error.js";
import type { ForgeConnection } from "../../forge-clients/connection.js";
import type { IncomingNotification } from "../../model/decide-notification.js";
import { isSameLogin } from "../../model/forge/mentions.js";
import { threadIdOf } from "../../model/ids.js";
import { readSubmitted } from "../../model/submitted-notification.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageSession } from "../../store/triage-view.js";
import type { TriageContext, TriageHandlers } from "../context.js";
import { listNotifications } from "./queries.js";
import { recordNotification, recordThread } from "./record.js";

type NotificationHandlers = TriageHandlers<"submitNotification" | "explainNotification" | "listNotifications">;

export function notificationHandlers({ store, config, connections }: TriageContext): NotificationHandlers {
  return {
    async submitNotification({ notification: given, closed }, call) {
      const notification = readSubmitted(given, call.repository, config.forges, Date.now());
      const { id, forge, repository, number, is_pr, title, url } = notification;
      const connection = connections.get(forge);
      const threadId = threadIdOf(
        forge,
        { repository, number, isPr: is_pr },
        connection?.forge.numbersOverlap ?? false,
      );
      const facts = connection ? await askForge(connection, notification) : { own: false, writer: false };
      const incoming = { surfaceTo: call.actor.account, ...facts, notification, threadId, backlog: false };
      const expect = (view: TriageState): void => {
        view.rows.notifications.expect([view.key(id)]);
        view.rows.threads.expect([view.key(threadId)]);
      };
      const submit = async (session: TriageSession): Promise<SubmitNotificationResponse> => {
        const first = await session.view.rows.notifications.get(session.view.key(id));
        if (first) return { triaged: first.triaged, duplicate: true };
        if (threadId)
          await recordThread(session, { id: threadId, forge, repository, number, is_pr, title, url, closed });
        return {
          triaged: withRaw(await recordNotification(session, incoming, config.notifiers), ""),
          duplicate: false,
        };
      };
      return store.command(call, SubmitNotificationResponse, submit, { expect });
    },

    async explainNotification({ id }, call) {
      const view = new TriageState(store.db, call.repository.id);
      const row = await view.rows.notifications.get(view.key(id));
      if (row) return { triaged: withRaw(row.triaged, row.raw) };
      const message = `There is no notification ${quote(id)} in ${call.repository.full_name}: see "muster triage list".`;
      throw new Refusal("not_found", message, { id });
    },

    listNotifications: (request, call) => listNotifications(store.db, call.repository.id, request),
  };
}

async function askForge(
  connection: ForgeConnection,
  { repository, actor }: Notification,
): Promise<Pick<IncomingNotification, "own" | "writer" | "surfaceTo">> {
  try {
    const [own, writer] = [isSameLogin(actor, await connection.login()), await connection.isWriter(repository, actor)];
    return { own, writer, surfaceTo: (await connection.destinationOf(repository)).surfaceTo };
  } catch (cause) {
    if (!(cause instanceof ForgeError)) throw cause;
    const message = `The forge ${connection.name} cannot be asked about the actor: try again, and see "muster status" if it lasts.`;
    throw new Refusal("unavailable", message, {}, { cause });
  }
}

function withRaw(triaged: TriagedNotification, raw: string): TriagedNotification {
  return { ...triaged, notification: triaged.notification && { ...triaged.notification, raw } };
}
