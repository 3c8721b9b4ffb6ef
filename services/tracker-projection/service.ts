import { FleetServiceDefinition, TrackerServiceDefinition } from "../../libs/contracts/index.js";
import { IntakeServiceDefinition, SourcedIssueServiceDefinition } from "../../libs/contracts/internal.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { beadsHandlers } from "./beads/handlers.js";
import { pruneStaging } from "./beads/staging.js";
import { schedule } from "./chores.js";
import { claimHandlers } from "./claims/handlers.js";
import { edgeHandlers } from "./edges/handlers.js";
import { followFarEnds } from "./edges/mirrors.js";
import { redactFarEnds } from "./edges/redact.js";
import { controlHandlers } from "./fleet/control-handlers.js";
import { followEndings } from "./fleet/endings.js";
import { fleetReadHandlers } from "./fleet/read-handlers.js";
import { runHandlers } from "./fleet/run-handlers.js";
import { startHandlers } from "./fleet/start-handlers.js";
import { sweepJobs } from "./fleet/sweeper.js";
import { historyHandlers } from "./history/handlers.js";
import { intakeHandlers } from "./intake/handlers.js";
import { issueHandlers } from "./issues/handlers.js";
import { memoryHandlers } from "./memories/handlers.js";
import { watchWork } from "./metrics.js";
import { primeHandlers } from "./prime/handlers.js";
import { sweepDueIssues } from "./readiness/sweeper.js";
import { readingHandlers } from "./reading/handlers.js";
import { searchHandlers } from "./search/handlers.js";
import { settingsHandlers } from "./settings/handlers.js";
import { sourcedIssueHandlers } from "./sourced/handlers.js";
import { migrations } from "./store/migrations.js";
import { type TrackerStore, trackerViews } from "./store/tracker-view.js";

const PRUNE_MS = 10 * 60_000;

/** Owns the work events and every view of them, and grants every claim and run. */
export const trackerService: Service = {
  name: "tracker-projection",

  async start(context) {
    const store: TrackerStore = await openEventStore(context, {
      migrations,
      views: trackerViews,
      redact: redactFarEnds,
      rebuildFollowers: async (): Promise<void> => endings?.rebuild(),
    });
    const endings = context.peers.includes("triage") ? followEndings(context, store.db) : undefined;
    endings?.start();
    context.bus.serve(TrackerServiceDefinition, {
      ...issueHandlers(store),
      ...edgeHandlers(store),
      ...claimHandlers(store, context),
      ...readingHandlers(store),
      ...historyHandlers(store),
      ...searchHandlers(store),
      ...memoryHandlers(store),
      ...primeHandlers(store),
      ...beadsHandlers(store),
      ...settingsHandlers(store),
    });
    context.bus.serve(FleetServiceDefinition, {
      ...startHandlers(store, context),
      ...runHandlers(store),
      ...controlHandlers(store),
      ...fleetReadHandlers(store),
    });
    context.bus.serve(IntakeServiceDefinition, intakeHandlers(store));
    watchWork(context, store);
    context.bus.serve(SourcedIssueServiceDefinition, sourcedIssueHandlers(store));
    schedule(context, store, sweepDueIssues);
    schedule(context, store, sweepJobs);
    schedule(context, store, followFarEnds);
    context.every(PRUNE_MS, "prune staged imports", () => pruneStaging(store.db, Date.now()));
  },
};
