import { EventEmitter, once } from "node:events";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import {
  AbandonTaskResponse,
  RenewTaskResponse,
  type RequestReviewRequest,
  RequestReviewResponse,
  type ReviewGateServiceDefinition,
  SubmitReplyResponse,
} from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Bus } from "../../../../libs/server/bus/bus.js";
import type { Call, Handlers } from "../../../../libs/server/bus/call.js";
import type { Session } from "../../../../libs/server/event-store/session.js";
import { checkReply, decideReply } from "../../model/decide-reply.js";
import { decideRoundsAfterRetry, decideStep } from "../../model/decide-round.js";
import { limitsOf } from "../../model/gate.js";
import { resultOf, resultWithoutVerdict } from "../../model/gate-result.js";
import { readIntent } from "../../model/intent.js";
import { beginTask, canResume, writeTask } from "../../model/plan-task.js";
import { splitDiff } from "../../model/prompts/split-diff.js";
import { decideSubmission, type Submission } from "../../model/submission.js";
import { reviewSubject, subjectOf } from "../../model/task.js";
import { loadSubmission } from "../../store/load-submission.js";
import type { ReviewStore, ReviewView } from "../../store/review-view.js";
import { readKeys } from "../../store/signing-keys.js";
import type { ReviewTables } from "../../store/tables.js";
import { TaskTable } from "../../store/task-table.js";
import { readSubmissionWithIssue } from "../read-issue.js";

type Names = "requestReview" | "submitReply" | "renewTask" | "abandonTask";
type TaskHandlers = Pick<Handlers<typeof ReviewGateServiceDefinition>, Names>;

/** The wait is a poll too, because no signal comes when a task expires or ends on another replica. */
const POLL_MS = 500;
const BUSY: RequestReviewResponse = { result: undefined, task: undefined };

/** The calls through which a client runs a model on the service's behalf. */
export function taskHandlers(store: ReviewStore, bus: Bus, closing: AbortSignal): TaskHandlers {
  const released = new EventEmitter().setMaxListeners(0);
  return {
    async requestReview(request, call) {
      const submission = await readSubmissionWithIssue(bus, request, call);
      const deadline = Date.now() + (durationArgument("wait", request.wait) ?? 0);
      if (submission.files.length === 0) return { result: resultWithoutVerdict(submission), task: undefined };
      for (;;) {
        const mayBeFree = once(released, call.repository.id, { signal: AbortSignal.timeout(POLL_MS) }).catch(() => {});
        let response = BUSY;
        // The response contains the diff, so it is not stored for retries. The task's row recognizes a retry instead.
        await store.command(call, RequestReviewResponse, async (session) => {
          response = await takeStep(session, submission, request, call);
          return undefined;
        });
        if (response !== BUSY || Date.now() >= deadline || closing.aborted) return response;
        await mayBeFree;
      }
    },

    async submitReply(request, call) {
      checkReply(request);
      const response = await store.command(call, SubmitReplyResponse, async ({ trx, view, append, now }) => {
        const tasks = new TaskTable(trx, call, now);
        const row = await tasks.requireOwn(request.task_id);
        const change = await view.change(row.progress.change);
        const { events, next, ...response } = decideReply(call.repository.full_name, change, row.progress, request);
        await append(...events);
        await tasks.release(row, next);
        return response;
      });
      released.emit(call.repository.id);
      if (response.outcome !== "unreadable") return response;
      const message = `The model's reply could not be read, twice (${response.problem}): try again, or check the runner and the gate's prompt.`;
      throw new Refusal("verdict_unreadable", message);
    },

    renewTask: ({ task_id }, call) =>
      store.command(call, RenewTaskResponse, async ({ trx, now }) => {
        const tasks = new TaskTable(trx, call, now);
        await tasks.renew(await tasks.requireOwn(task_id));
        return {};
      }),

    async abandonTask({ task_id, session_lost }, call) {
      await store.command(call, AbandonTaskResponse, async ({ trx, now }) => {
        const tasks = new TaskTable(trx, call, now);
        const row = await tasks.requireOwn(task_id);
        await tasks.release(row, session_lost ? { ...row.progress, session: "" } : row.progress);
        return {};
      });
      released.emit(call.repository.id);
      return {};
    },
  };
}

async function takeStep(
  { trx, view, append, now }: Session<ReviewTables, ReviewView>,
  submission: Submission,
  request: RequestReviewRequest,
  call: Call,
): Promise<RequestReviewResponse> {
  let current = await loadSubmission(view, submission);
  const granted = decideRoundsAfterRetry(current);
  if (granted.length > 0) {
    await append(...granted);
    current = await loadSubmission(view, submission);
  }
  const step = decideStep(current, readIntent(request.intent), request.restate);
  if (step.kind === "settled") {
    await append(...decideSubmission(current), ...step.events);
    return { result: resultOf(current, step.outcome, (await readKeys(trx)).current), task: undefined };
  }
  const diffs = splitDiff(current.files, request.patches, limitsOf(current.gate).maxDiffBytes);
  const tasks = new TaskTable(trx, call, now);
  const fresh = beginTask(current, step.kind, step.intent, diffs);
  const row = await tasks.find(subjectOf(fresh));
  // If a round is running for this digest, its verdict will answer this caller too, so the intent need not be judged.
  const round = step.kind === "judge" ? await tasks.find(reviewSubject(current)) : row;
  if (tasks.isHeldByAnother(row) || tasks.isHeldByAnother(round)) return BUSY;
  await append(...decideSubmission(current));
  const progress = row?.account === current.account && canResume(row.progress, fresh, current) ? row.progress : fresh;
  return { result: undefined, task: writeTask(await tasks.take(progress, row), progress, current, diffs, request) };
}
