import { SourceServiceDefinition } from "../../libs/contracts/index.js";
import { Follower, unlessUnavailable } from "../../libs/server/event-store/follower.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { repositoryFinder } from "./features/context.js";
import { sourceHandlers } from "./features/handlers.js";
import { Syncer } from "./features/sync/syncer.js";
import { queueWrites, recordWriteBackStart } from "./features/write-back/queue-writes.js";
import { migrations } from "./store/tables.js";
import { sourceViews } from "./store/view.js";

/** How often each source is checked for due work, and so the longest that a write waits. */
const POLL_MS = 500;

/** Mirrors outside trackers. Owns the cursors, and each item as it was last read. */
export const sourcesService: Service = {
  name: "sources",

  async start(context) {
    const { sources } = context.config;
    const store = await openEventStore(context, { migrations, views: sourceViews });
    await recordWriteBackStart(store.db, context.config, Date.now());
    // This follower is not rebuilt, because the writes that it queues change outside systems.
    const writeQueuer = new Follower(context, store.db, {
      name: "write-back",
      service: "tracker-projection",
      handle: queueWrites,
      clear: async () => {},
    });
    if (Object.values(sources).some(({ write_back }) => write_back)) writeQueuer.start();

    const shared = { ...context, store, findRepository: repositoryFinder(context.bus) };
    const syncer = new Syncer(shared, writeQueuer);
    context.bus.serve(SourceServiceDefinition, sourceHandlers(shared, syncer));
    for (const [name, config] of Object.entries(sources)) {
      context.every(Math.min(POLL_MS, config.interval), `sync ${name}`, () =>
        syncer.runOnce(name, config).catch(unlessUnavailable),
      );
    }
  },
};
