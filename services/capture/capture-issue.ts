import { type CaptureIssueRequest, CaptureIssueResponse } from "../../libs/contracts/index.js";
import type { IntakeServiceDefinition } from "../../libs/contracts/internal.js";
import type { BusClient } from "../../libs/server/bus/bus.js";
import type { Call } from "../../libs/server/bus/call.js";
import type { EventStore } from "../../libs/server/event-store/event-store.js";
import type { View } from "../../libs/server/event-store/views.js";
import { draftIssue } from "./drafting/draft.js";
import { readStatement } from "./drafting/statement.js";
import type { DuplicateIndex } from "./similar/duplicate-index.js";
import type { CaptureTables } from "./tables.js";

export interface CaptureParts {
  readonly store: EventStore<CaptureTables, View>;
  readonly intake: BusClient<typeof IntakeServiceDefinition>;
  readonly index: DuplicateIndex;
}

const MAX_SIMILAR = 5;
const NEVER = new AbortController().signal;

/**
 * Has the tracker file a statement, and then logs the capture. Both steps know a retry by its `request_id`, so one
 * that follows a crash between them finishes the job.
 */
export async function captureIssue(
  { store, intake, index }: CaptureParts,
  request: CaptureIssueRequest,
  call: Call,
): Promise<CaptureIssueResponse> {
  const { preview } = request;
  const statement = readStatement(request);
  const [{ created, changed, issue }, suggestions] = await Promise.all([
    intake.fileDraft({ ...draftIssue(statement), preview, request_id: preview ? "" : call.requestId }, call),
    // One more, since the issue itself may be among them.
    index.suggest(call.repository.id, statement.problem, MAX_SIMILAR + 1),
  ]);
  const response: CaptureIssueResponse = {
    outcome: created ? "created" : "existing",
    repository: call.repository.full_name,
    issue,
    similar: suggestions.filter(({ id }) => id !== issue?.id).slice(0, MAX_SIMILAR),
    dropped_criteria: statement.droppedCriteria,
  };
  if (preview) return response;

  // The tracker has committed, so the capture is logged even if its caller has hung up.
  return store.command({ ...call, signal: NEVER }, CaptureIssueResponse, async ({ append }) => {
    if (created || changed) {
      await append({
        $case: "sentence_captured",
        value: {
          issue_id: issue?.id ?? "",
          outcome: response.outcome,
          problem: statement.problem,
          current_behavior: statement.currentBehavior,
          acceptance_criteria: statement.criteria,
          dropped_criteria: statement.droppedCriteria,
        },
      });
    }
    return response;
  });
}
