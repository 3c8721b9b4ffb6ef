import {
  FleetServiceDefinition,
  MergeQueueServiceDefinition,
  TrackerServiceDefinition,
} from "../../libs/contracts/index.js";
import { LandingServiceDefinition } from "../../libs/contracts/internal.js";
import { MERGE_QUEUE_SERVICE } from "../../libs/domain/runs/merge-queue.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { baseHandlers } from "./features/base-handlers.js";
import type { QueueContext } from "./features/context.js";
import { peopleHandlers } from "./features/people-handlers.js";
import { sweep } from "./features/sweeper.js";
import { watchHandlers } from "./features/watch-turn.js";
import { workerHandlers } from "./features/worker-handlers.js";
import { discardPacks } from "./store/packs.js";
import { queueViews } from "./store/queue-view.js";
import { queueMigrations } from "./store/tables.js";

const TRACKER = "tracker-projection";
const SWEEP_MS = 1_000;

/** Keeps the order and the state of the changes that wait to land. Workers do the git work and run the checks. */
export const mergeQueueService: Service = {
  name: MERGE_QUEUE_SERVICE,
  async start(service) {
    const { bus, closing } = service;
    const context: QueueContext = {
      store: await openEventStore(service, {
        migrations: queueMigrations,
        views: queueViews,
        redaction: { discard: discardPacks },
      }),
      bus,
      closing,
      tracker: bus.client(TRACKER, TrackerServiceDefinition),
      fleet: bus.client(TRACKER, FleetServiceDefinition),
      landing: bus.client(TRACKER, LandingServiceDefinition),
    };
    service.every(SWEEP_MS, "sweep the merge queues", () => sweep(context));
    bus.serve(MergeQueueServiceDefinition, {
      ...peopleHandlers(context),
      ...workerHandlers(context),
      ...watchHandlers(context),
      ...baseHandlers(context),
    });
  },
};
