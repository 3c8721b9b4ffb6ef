import { ForgeServiceDefinition, TriageServiceDefinition } from "../../libs/contracts/index.js";
import { DispatchServiceDefinition, WebhookServiceDefinition } from "../../libs/contracts/internal.js";
import { isOptionalService } from "../../libs/domain/services/optional-services.js";
import { isAbsent } from "../../libs/server/bus/caller.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { openDatabase } from "../../libs/server/sql/database.js";
import type { TriageContext } from "./features/context.js";
import { dispatchHandlers } from "./features/dispatches/handlers.js";
import { grantHandlers } from "./features/dispatches/runs.js";
import { ForgeWatcher } from "./features/forges/watcher.js";
import { webhookHandlers } from "./features/forges/webhooks.js";
import { followForInbox } from "./features/inbox/follow.js";
import { inboxHandlers } from "./features/inbox/handlers.js";
import { queueProducer, reviewProducer, trackerProducer } from "./features/inbox/producers.js";
import { pushDue } from "./features/inbox/pusher.js";
import { endSnoozes } from "./features/inbox/snoozes.js";
import { notificationHandlers } from "./features/notifications/handlers.js";
import { settingsHandlers } from "./features/settings/handlers.js";
import { forgeHandlers } from "./features/writes/handlers.js";
import { ForgeConnection } from "./forge-clients/connection.js";
import { forgePause } from "./store/forge-pause.js";
import { triageMigrations } from "./store/migrations.js";
import type { TriageTables } from "./store/tables.js";
import { triageViews } from "./store/triage-view.js";

const QUEUE_POLL_MS = 250;
const SNOOZE_POLL_MS = 1_000;

/** Owns notifications, threads, dispatches and the inbox. */
export const triageService: Service = {
  name: "triage",
  async start(service) {
    const { name, bus, config, logger, databaseUrl, peers, every } = service;
    const store = await openEventStore(service, {
      migrations: triageMigrations,
      views: triageViews,
      rebuildFollowers: async (streamId): Promise<void> => {
        for (const follower of followers) await follower?.rebuild(streamId).catch(unlessOptionalAndAbsent);
      },
    });
    const sideDb = openDatabase<TriageTables>({ url: databaseUrl, schema: name, logger });
    service.onStop(() => sideDb.destroy());
    const connections = new Map(
      Object.entries(config.forges).map(([forge, settings]) => [
        forge,
        new ForgeConnection(forge, settings, service, forgePause(store.db, forge)),
      ]),
    );
    const context: TriageContext = { ...service, store, sideDb, connections };

    const followers = [trackerProducer(store), reviewProducer, queueProducer].map((producer) =>
      peers.includes(producer.service) ? followForInbox(context, producer) : undefined,
    );
    for (const follower of followers) follower?.start();
    every(SNOOZE_POLL_MS, "end snoozes", () => endSnoozes(context));
    if (Object.keys(config.notifiers).length > 0) every(QUEUE_POLL_MS, "push the inbox", () => pushDue(context));
    for (const connection of connections.values()) {
      const watcher = new ForgeWatcher(context, connection);
      await watcher.prepare();
      every(QUEUE_POLL_MS, `watch ${connection.name}`, () => watcher.runOnce());
    }

    const [tracker] = followers;
    if (tracker) bus.serve(DispatchServiceDefinition, grantHandlers(store, tracker));
    bus.serve(WebhookServiceDefinition, webhookHandlers(context));
    bus.serve(ForgeServiceDefinition, forgeHandlers(context));
    bus.serve(TriageServiceDefinition, {
      ...notificationHandlers(context),
      ...settingsHandlers(store),
      ...dispatchHandlers(store, service),
      ...inboxHandlers(context),
    });
  },
};

function unlessOptionalAndAbsent(error: unknown): void {
  if (!isAbsent(error) || !isOptionalService(error.metadata.service ?? "")) throw error;
}
