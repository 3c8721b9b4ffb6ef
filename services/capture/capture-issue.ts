import { type CaptureIssueRequest, CaptureIssueResponse } from "../../libs/contracts/index.js";
import type { IntakeServiceDefinition } from "../../libs/contracts/internal.js";
import type { CaptureOutcome } from "../../libs/domain/issues/vocabulary.js";
import type { BusClient } from "../../libs/server/bus/bus.js";
import type { Call } from "../../libs/server/bus/call.js";
import type { EventStore } from "../../libs/server/event-store/event-store.js";
import type { View } from "../../libs/server/event-store/views.js";
import { draftIssue } from "./drafting/draft.js";
import { readStatement } from "./drafting/statement.js";
import type { DuplicateIndex } from "./similar/duplicate-index.js";
import type { CaptureTables } from "./tables.js";

interface CaptureContext {
  readonly store: EventStore<CaptureTables, View>;
  readonly intake: BusClient<typeof IntakeServiceDefinition>;
  readonly index: DuplicateIndex;
}

const MAX_SIMILAR = 5;
const NEVER_ABORTED = new AbortController().signal;

/**
 * Has the tracker create or join an issue, and then logs the capture. Both steps recognize a retry by its `request_id`,
 * so a retry after a crash between the two completes the second.
 */
export async function captureIssue(
  { store, intake, index }: CaptureContext,
  request: CaptureIssueRequest,
  call: Call,
): Promise<CaptureIssueResponse> {
  const { preview, separate } = request;
  const statement = readStatement(request);
  const dropped_criteria = statement.droppedCriteria;
  const draft = draftIssue(statement);
  const fields = { ...draft.fields, deliver: request.deliver.trim() || undefined };
  const [{ created, changed, commented, issue }, suggestions] = await Promise.all([
    intake.fileDraft({ ...draft, fields, preview, separate, request_id: preview ? "" : call.requestId }, call),
    // One extra is fetched, because the captured issue itself may be among the results.
    index.suggest(call.repository.id, statement.problem, MAX_SIMILAR + 1),
  ]);
  const outcome: CaptureOutcome = created ? "created" : "existing";
  const response: CaptureIssueResponse = {
    outcome,
    repository: call.repository.full_name,
    issue,
    similar: suggestions.filter(({ id }) => id !== issue?.id).slice(0, MAX_SIMILAR),
    dropped_criteria,
    commented,
  };
  if (preview) return response;

  // The tracker has committed, so the capture is logged even if the caller has disconnected.
  return store.command({ ...call, signal: NEVER_ABORTED }, CaptureIssueResponse, async ({ append }) => {
    const { problem, currentBehavior: current_behavior, criteria: acceptance_criteria } = statement;
    const value = {
      issue_id: issue?.id ?? "",
      outcome,
      problem,
      current_behavior,
      acceptance_criteria,
      dropped_criteria,
    };
    if (created || changed) await append({ $case: "sentence_captured", value });
    return response;
  });
}
