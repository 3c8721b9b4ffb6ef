import { CaptureServiceDefinition } from "../../libs/contracts/index.js";
import { IntakeServiceDefinition } from "../../libs/contracts/internal.js";
import { openEventStore } from "../../libs/server/event-store/open-event-store.js";
import type { View, Views } from "../../libs/server/event-store/views.js";
import type { Service } from "../../libs/server/runtime/service.js";
import { captureIssue } from "./capture-issue.js";
import { DuplicateIndex } from "./similar/duplicate-index.js";
import { type CaptureTables, captureMigrations } from "./tables.js";

const TRACKER = "tracker-projection";

/** Capture's own events are only for subscribers, and have no view. The index is built from the tracker's events. */
const NO_VIEWS: Views<CaptureTables, View> = { open: () => ({ apply: async () => {} }), clear: async () => {} };

/** Drafts issues from sentences, and suggests duplicates. */
export const captureService: Service = {
  name: "capture",
  async start(context) {
    const store = await openEventStore(context, {
      migrations: captureMigrations,
      views: NO_VIEWS,
      rebuildFollowers: (streamId): Promise<void> => index.follower.rebuild(streamId),
    });
    const index = new DuplicateIndex(context, TRACKER);
    const intake = context.bus.client(TRACKER, IntakeServiceDefinition);
    index.follower.start();
    context.bus.serve(CaptureServiceDefinition, {
      captureIssue: (request, call) => captureIssue({ store, intake, index }, request, call),
      findSimilar: (request, call) => index.findSimilar(request, call),
    });
  },
};
