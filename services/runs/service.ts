import { FleetServiceDefinition, RunsServiceDefinition } from "../../libs/contracts/index.js";
import { RUNS_SERVICE } from "../../libs/domain/runs/transcript.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { View, Views } from "../../libs/server/event-store/views.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { type RunsContext, TRACKER } from "./features/context.js";
import { getDiff } from "./features/get-diff.js";
import { readTranscript } from "./features/read-transcript.js";
import { RunStatistics } from "./features/statistics.js";
import { writeHandlers } from "./features/write-handlers.js";
import { runsRedaction } from "./store/redaction.js";
import { type RunsTables, runsMigrations } from "./store/tables.js";
import { deleteExpired, listProgress } from "./store/transcripts.js";

const MAX_EXPIRY_DELAY_MS = 10 * 60_000;

/** This service appends no events. It opens an event store for the migrations, health checks and backups. */
const NO_VIEWS: Views<RunsTables, View> = { open: () => ({ apply: async () => {} }), clear: async () => {} };

/** Keeps the runs' transcripts, diffs and statistics. */
export const runsService: Service = {
  name: RUNS_SERVICE,
  async start(service) {
    const { bus, closing, settings } = service;
    const { db } = await openEventStore(service, {
      migrations: runsMigrations,
      views: NO_VIEWS,
      rebuildFollowers: (streamId): Promise<void> => statistics.follower.rebuild(streamId),
      redaction: runsRedaction,
    });
    const statistics = new RunStatistics(service);
    statistics.follower.start();
    const context: RunsContext = { db, bus, closing, fleet: bus.client(TRACKER, FleetServiceDefinition) };
    const retentionMs = settings.transcriptRetentionMs;
    service.every(Math.min(retentionMs / 4, MAX_EXPIRY_DELAY_MS), "delete expired transcripts", () =>
      deleteExpired(db, Date.now() - retentionMs, closing),
    );
    bus.serve(RunsServiceDefinition, {
      ...writeHandlers(context),
      readTranscript: (request, call) => readTranscript(context, request, call),
      getStatistics: (request, call) => statistics.read(request, call),
      getDiff: ({ id }, call) => getDiff(context, id, call),
      listProgress: async ({ run_ids }, call) => ({ runs: await listProgress(db, call.repository.id, run_ids) }),
    });
  },
};
