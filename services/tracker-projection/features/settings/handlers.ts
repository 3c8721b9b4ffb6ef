import { UpdateSettingsResponse } from "../../../../libs/contracts/index.js";
import { decideSettings } from "../../model/settings/decide.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";

export function settingsHandlers(store: TrackerStore): TrackerHandlers<"getSettings" | "updateSettings"> {
  return {
    getSettings: ({ ref }, call) =>
      readAt(store, call, ref, async (snapshot) => ({
        ref: snapshot.ref,
        settings: (await snapshot.repository()).settings,
      })),

    updateSettings: (change, call) =>
      store.command(call, UpdateSettingsResponse, async ({ view, append }) => {
        await append(...decideSettings((await view.repository()).settings, change));
        return { settings: (await view.repository()).settings };
      }),
  };
}
