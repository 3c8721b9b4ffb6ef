import {
  CaptureServiceDefinition,
  FleetServiceDefinition,
  ForgeServiceDefinition,
  TriageServiceDefinition,
} from "../../libs/contracts/index.js";
import { DispatchServiceDefinition, WebhookServiceDefinition } from "../../libs/contracts/internal.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { openDatabase } from "../../libs/server/sql/database.js";
import { dispatchHandlers } from "./dispatches/handlers.js";
import { grantHandlers } from "./dispatches/runs.js";
import { ForgeConnection } from "./forges/connection.js";
import { ForgeWatcher } from "./forges/watcher.js";
import { webhookHandlers } from "./forges/webhooks.js";
import { followForInbox } from "./inbox/follow.js";
import { inboxHandlers } from "./inbox/handlers.js";
import { pushDue } from "./inbox/pusher.js";
import { endSnoozes } from "./inbox/snoozes.js";
import { stuckReviews } from "./inbox/stuck-reviews.js";
import { trackerNews } from "./inbox/tracker-news.js";
import { notificationHandlers } from "./notifications/handlers.js";
import { type TriageTables, triageMigrations } from "./store/tables.js";
import { triageViews } from "./store/triage-view.js";
import { settingsHandlers } from "./verdicts/handlers.js";
import { forgeHandlers } from "./writes/handlers.js";

const BUSY_PAUSE_MS = 250;
const SNOOZE_PAUSE_MS = 1_000;

/** Owns notifications, threads, dispatches and the inbox. */
export const triageService: Service = {
  name: "triage",
  async start(context) {
    const { name, bus, config, logger, databaseUrl } = context;
    const { forges: configs, notifiers } = config;
    const store = await openEventStore(context, {
      migrations: triageMigrations,
      views: triageViews,
      rebuildFollowers: async (): Promise<void> => {
        for (const follower of followers) await follower.rebuild();
      },
    });
    // For work that holds a connection while it waits for the store, which could else be left without one.
    const sideDb = openDatabase<TriageTables>({ url: databaseUrl, schema: name, logger });
    context.onStop(() => sideDb.destroy());

    const [tracker, reviewGate] = [trackerNews(store), stuckReviews].map((source) =>
      context.peers.includes(source.service) ? followForInbox(context, store, sideDb, source) : undefined,
    );
    const followers = [tracker, reviewGate].flatMap((follower) => follower ?? []);
    for (const follower of followers) follower.start();
    context.every(SNOOZE_PAUSE_MS, "end snoozes", () => endSnoozes(store, notifiers));
    if (Object.keys(notifiers).length > 0)
      context.every(BUSY_PAUSE_MS, "push the inbox", () => pushDue(context, store));

    const connections = new Map<string, ForgeConnection>();
    for (const [forge, forgeConfig] of Object.entries(configs)) {
      const connection = new ForgeConnection(forge, forgeConfig, context);
      const watcher = new ForgeWatcher(context, store, sideDb, connection);
      await watcher.prepare();
      connections.set(forge, connection);
      context.every(BUSY_PAUSE_MS, `watch ${forge}`, () => watcher.runOnce());
    }

    bus.serve(WebhookServiceDefinition, webhookHandlers(store.db, connections));
    if (tracker) bus.serve(DispatchServiceDefinition, grantHandlers(store, tracker));
    const fleet = bus.client("tracker-projection", FleetServiceDefinition);
    bus.serve(ForgeServiceDefinition, forgeHandlers({ store, locks: sideDb, connections, fleet }));
    bus.serve(TriageServiceDefinition, {
      ...notificationHandlers({ store, configs, connections, notifiers }),
      ...settingsHandlers(store),
      ...dispatchHandlers(store),
      ...inboxHandlers(store, bus.client("capture", CaptureServiceDefinition)),
    });
  },
};
