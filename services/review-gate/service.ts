import { ReviewGateServiceDefinition } from "../../libs/contracts/index.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { reviewViews } from "./review-view.js";
import { listingHandlers } from "./rounds/listing.js";
import { reviewMigrations } from "./tables.js";
import { taskHandlers } from "./tasks/handlers.js";
import { pruneTasks } from "./tasks/task-table.js";
import { verdictHandlers } from "./verdicts/handlers.js";
import { Signer } from "./verdicts/signer.js";

const PRUNE_MS = 3600_000;

/** Builds the prompts, reads the replies, keeps the rounds and signs. It runs no model: its clients do. */
export const reviewGateService: Service = {
  name: "review-gate",
  async start(context) {
    const store = await openEventStore(context, { migrations: reviewMigrations, views: reviewViews });
    const signer = await Signer.open(store.db);
    context.every(PRUNE_MS, "prune forsaken tasks", () => pruneTasks(store.db, Date.now()));
    context.bus.serve(ReviewGateServiceDefinition, {
      ...listingHandlers(store),
      ...taskHandlers(store, signer, context.closing),
      ...verdictHandlers(store, signer),
    });
  },
};
