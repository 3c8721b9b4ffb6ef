import { FleetServiceDefinition, TrackerServiceDefinition } from "../../libs/contracts/index.js";
import {
  AccessChangeServiceDefinition,
  IntakeServiceDefinition,
  LandingServiceDefinition,
  SourcedIssueServiceDefinition,
} from "../../libs/contracts/internal.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { accessChangeHandlers } from "./features/access-changes/handlers.js";
import { schedule } from "./features/background-jobs.js";
import { beadsHandlers } from "./features/beads/handlers.js";
import { pruneStaging } from "./features/beads/staging.js";
import { claimHandlers } from "./features/claims/handlers.js";
import { edgeHandlers } from "./features/edges/handlers.js";
import { followFarEnds } from "./features/edges/mirrors.js";
import { redactFarEnds } from "./features/edges/redact.js";
import { controlHandlers } from "./features/fleet/control-handlers.js";
import { followTriage } from "./features/fleet/follow-triage.js";
import { landingHandlers } from "./features/fleet/landing-handlers.js";
import { fleetReadHandlers } from "./features/fleet/read-handlers.js";
import { runHandlers } from "./features/fleet/run-handlers.js";
import { shortenLeases } from "./features/fleet/shorten-leases.js";
import { startHandlers } from "./features/fleet/start-handlers.js";
import { steeringHandlers } from "./features/fleet/steering-handlers.js";
import { sweepJobs } from "./features/fleet/sweeper.js";
import { watchHandlers } from "./features/fleet/watch-handlers.js";
import { historyHandlers } from "./features/history/handlers.js";
import { intakeHandlers } from "./features/intake/handlers.js";
import { commentHandlers } from "./features/issues/comment-handlers.js";
import { issueHandlers } from "./features/issues/handlers.js";
import { sweepDueIssues } from "./features/issues/sweeper.js";
import { memoryHandlers } from "./features/memories/handlers.js";
import { registerMetrics } from "./features/metrics.js";
import { planHandlers } from "./features/plans/handlers.js";
import { primeHandlers } from "./features/prime/handlers.js";
import { readingHandlers } from "./features/reading/handlers.js";
import { searchHandlers } from "./features/search/handlers.js";
import { settingsHandlers } from "./features/settings/handlers.js";
import { sourcedIssueHandlers } from "./features/sources/handlers.js";
import { recordOutages } from "./features/stalls/outages.js";
import { migrations } from "./store/migrations.js";
import { trackerRedaction } from "./store/redaction.js";
import { type TrackerStore, trackerViews } from "./store/tracker-view.js";

const PRUNE_MS = 10 * 60_000;

/** Owns the events about issues and runs, and all tables that are built from them. It grants every claim and run. */
export const trackerService: Service = {
  name: "tracker-projection",

  async start(context) {
    const store: TrackerStore = await openEventStore(context, {
      migrations,
      views: trackerViews,
      redact: redactFarEnds,
      rebuildFollowers: async (streamId): Promise<void> => triageFollower?.rebuild(streamId),
      redaction: trackerRedaction,
    });
    const triageFollower = context.peers.includes("triage") ? followTriage(context, store.db) : undefined;
    triageFollower?.start();
    context.bus.serve(TrackerServiceDefinition, {
      ...issueHandlers(store),
      ...commentHandlers(store),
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
      ...steeringHandlers(store),
      ...planHandlers(store),
      ...watchHandlers(store, context),
      ...fleetReadHandlers(store),
    });
    context.bus.serve(IntakeServiceDefinition, intakeHandlers(store));
    context.bus.serve(LandingServiceDefinition, landingHandlers(store));
    context.bus.serve(AccessChangeServiceDefinition, accessChangeHandlers(store));
    registerMetrics(context, store);
    context.bus.serve(SourcedIssueServiceDefinition, sourcedIssueHandlers(store));
    recordOutages(context, store.db);
    schedule(context, store, sweepDueIssues);
    schedule(context, store, sweepJobs);
    schedule(context, store, followFarEnds);
    schedule(context, store, shortenLeases);
    context.every(PRUNE_MS, "prune staged imports", () => pruneStaging(store.db, Date.now()));
  },
};
