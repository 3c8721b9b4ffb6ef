import { ReviewGateServiceDefinition } from "../../libs/contracts/index.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { keyHandlers } from "./features/keys/handlers.js";
import { roundHandlers } from "./features/rounds/handlers.js";
import { taskHandlers } from "./features/tasks/handlers.js";
import { verdictHandlers } from "./features/verdicts/handlers.js";
import { reviewViews } from "./store/review-view.js";
import { ensureKey } from "./store/signing-keys.js";
import { reviewMigrations } from "./store/tables.js";
import { pruneTasks } from "./store/task-table.js";

const PRUNE_MS = 3600_000;

/** Builds the prompts, parses the replies, counts the rounds and signs verdicts. Its clients run the models. */
export const reviewGateService: Service = {
  name: "review-gate",
  async start(context) {
    const store = await openEventStore(context, { migrations: reviewMigrations, views: reviewViews });
    await ensureKey(store.db);
    context.every(PRUNE_MS, "prune abandoned tasks", () => pruneTasks(store.db, Date.now()));
    context.bus.serve(ReviewGateServiceDefinition, {
      ...roundHandlers(store),
      ...taskHandlers(store, context.bus, context.closing),
      ...verdictHandlers(store, context.bus),
      ...keyHandlers(store.db),
    });
  },
};
