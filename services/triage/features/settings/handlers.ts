import {
  type ChangedVerdict,
  type TriageSettings,
  UpdateTriageSettingsResponse,
} from "../../../../libs/contracts/index.js";
import { checkSettings, decideSettings } from "../../model/decide-settings.js";
import { decideVerdict } from "../../model/decide-verdict.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageStore } from "../../store/triage-view.js";
import type { TriageHandlers } from "../context.js";
import { listNotifications } from "../notifications/queries.js";

export function settingsHandlers(
  store: TriageStore,
): TriageHandlers<"getTriageSettings" | "updateTriageSettings" | "previewTriageSettings"> {
  const settingsOf = (repositoryId: string): Promise<TriageSettings> =>
    new TriageState(store.db, repositoryId).settings();
  return {
    getTriageSettings: async (_request, call) => ({ settings: await settingsOf(call.repository.id) }),

    updateTriageSettings: (request, call) =>
      store.command(call, UpdateTriageSettingsResponse, async ({ view, append }) => {
        await append(...decideSettings(checkSettings(request.settings), await view.settings()));
        return { settings: await view.settings() };
      }),

    async previewTriageSettings(request, call) {
      const [wanted, current] = [checkSettings(request.settings), await settingsOf(call.repository.id)];
      const { notifications, next_page_token } = await listNotifications(store.db, call.repository.id, request);
      const changes = notifications.flatMap(({ notification, facts }): ChangedVerdict[] => {
        if (!notification || !facts) return [];
        const before = decideVerdict(notification, facts, current);
        const after = decideVerdict(notification, facts, wanted);
        return before.verdict === after.verdict && before.role === after.role ? [] : [{ notification, before, after }];
      });
      return { examined: notifications.length, changes, next_page_token };
    },
  };
}
