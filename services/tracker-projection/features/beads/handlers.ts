import type { TrackerStore } from "../../store/tracker-view.js";
import type { TrackerHandlers } from "../handlers.js";
import { exportIssues } from "./export.js";
import { importIssues } from "./import.js";
import { stagePart } from "./staging.js";

export function beadsHandlers(store: TrackerStore): TrackerHandlers<"stageImport" | "importIssues" | "exportIssues"> {
  return {
    stageImport: (request, call) => stagePart(store.db, request, call).then(() => ({})),
    importIssues: (request, call) => importIssues(store, request, call),
    exportIssues: (request, call) => exportIssues(store, request, call),
  };
}
