import { SourceServiceDefinition } from "../../libs/contracts/index.js";
import { Follower, unlessUnavailable } from "../../libs/server/event-store/follower.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { sourceHandlers } from "./handlers.js";
import { migrations } from "./store/tables.js";
import { sourceViews } from "./store/view.js";
import { Repositories } from "./sync/repositories.js";
import { Syncer } from "./sync/syncer.js";
import { noteWriteBack, queueDeeds } from "./write-back/deeds.js";

/** How often a source is looked at for what is due, and so the longest that a write waits. */
const TICK_MS = 500;

/** Mirrors outside trackers. Owns the cursors, and each item as it was last read. */
export const sourcesService: Service = {
  name: "sources",

  async start(context) {
    const { sources } = context.config;
    const store = await openEventStore(context, { migrations, views: sourceViews });
    await noteWriteBack(store.db, sources, Date.now());
    // What it queues is done in the outside world, so a rebuild never runs it again.
    const deeds = new Follower(context, store.db, {
      name: "write-back",
      source: "tracker-projection",
      handle: queueDeeds,
      clear: async () => {},
    });
    if (Object.values(sources).some(({ write_back }) => write_back)) deeds.start();

    const repositories = new Repositories(context.bus);
    const syncer = new Syncer(context, store, repositories, deeds);
    context.bus.serve(SourceServiceDefinition, sourceHandlers(store.db, sources, repositories, syncer));
    for (const [name, config] of Object.entries(sources)) {
      context.every(Math.min(TICK_MS, config.interval), `sync ${name}`, () =>
        syncer.runOnce(name, config).catch(unlessUnavailable),
      );
    }
  },
};
