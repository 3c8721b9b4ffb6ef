import { EventEmitter } from "node:events";
import { durationArgument } from "../../../libs/contracts/duration.js";
import {
  AbandonTaskResponse,
  RenewTaskResponse,
  type RequestReviewRequest,
  RequestReviewResponse,
  type ReviewGateServiceDefinition,
  SubmitReplyResponse,
} from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import { limitsOf } from "../gate.js";
import { splitDiff } from "../prompts/split-diff.js";
import type { ReviewStore, ReviewView } from "../review-view.js";
import { decideStep } from "../rounds/decide-round.js";
import { readIntent } from "../rounds/intent.js";
import { loadCase, readSubmission, recordSubmission, type Submission } from "../rounds/submission.js";
import type { ReviewTables } from "../tables.js";
import type { Signer } from "../verdicts/signer.js";
import { checkReply, decideReply } from "./decide-reply.js";
import { beginTask, continues, writeTask } from "./plan-task.js";
import { reviewSubject, subjectOf } from "./task.js";
import { TaskTable } from "./task-table.js";

type Names = "requestReview" | "submitReply" | "renewTask" | "abandonTask";

/** A task that ends on another replica, or whose time runs out, wakes nobody here. */
const LOOK_AGAIN_MS = 500;
const BUSY: RequestReviewResponse = { result: undefined, task: undefined };

/** The calls by which a client runs a model for the service. */
export function taskHandlers(
  store: ReviewStore,
  signer: Signer,
  closing: AbortSignal,
): Pick<Handlers<typeof ReviewGateServiceDefinition>, Names> {
  const released = new EventEmitter().setMaxListeners(0);

  async function takeStep(
    { trx, view, append, now: time }: Session<ReviewTables, ReviewView>,
    submission: Submission,
    request: RequestReviewRequest,
    call: Call,
  ): Promise<RequestReviewResponse> {
    const now = await loadCase(view, submission);
    const step = decideStep(now, readIntent(request.intent), request.restate);
    if (step.kind === "settled") {
      await append(...recordSubmission(now), ...step.events);
      return { result: signer.resultOf(now, step.outcome), task: undefined };
    }
    const diffs = splitDiff(now.files, request.patches, limitsOf(now.gate).maxDiffBytes);
    const tasks = new TaskTable(trx, call, time);
    const fresh = beginTask(now, step.kind, step.intent, diffs);
    const row = await tasks.find(subjectOf(fresh));
    // A round that is under way for this digest will answer this caller too, so its intent needs no judge.
    const round = step.kind === "judge" ? await tasks.find(reviewSubject(now)) : row;
    if (tasks.isHeldByAnother(row) || tasks.isHeldByAnother(round)) return BUSY;
    await append(...recordSubmission(now));
    const progress = row?.account === now.account && continues(row.progress, fresh) ? row.progress : fresh;
    return { result: undefined, task: writeTask(await tasks.take(progress, row), progress, now, diffs) };
  }

  return {
    async requestReview(request, call) {
      const submission = readSubmission(request, call);
      const deadline = Date.now() + (durationArgument("wait", request.wait) ?? 0);
      if (submission.files.length === 0) return { result: signer.resultOf(submission, {}), task: undefined };
      await signer.refresh();
      for (;;) {
        let wake = (): void => {};
        const mayBeFree = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const timer = setTimeout(wake, LOOK_AGAIN_MS);
        released.once(call.repository.id, wake);
        try {
          let response = BUSY;
          // The answer holds the diff, so it is not kept for a retry. The task itself knows the call that took it.
          await store.command(call, RequestReviewResponse, async (session) => {
            response = await takeStep(session, submission, request, call);
            return undefined;
          });
          if (response !== BUSY || Date.now() >= deadline || closing.aborted) return response;
          await mayBeFree;
        } finally {
          clearTimeout(timer);
          released.off(call.repository.id, wake);
        }
      }
    },

    async submitReply(request, call) {
      checkReply(request);
      const response = await store.command(call, SubmitReplyResponse, async ({ trx, view, append, now }) => {
        const tasks = new TaskTable(trx, call, now);
        const row = await tasks.requireOwn(request.task_id);
        const change = await view.change(row.progress.change);
        const { outcome, problem, events, next } = decideReply(
          call.repository.full_name,
          change,
          row.progress,
          request,
        );
        await append(...events);
        await tasks.release(row, next);
        return { outcome, problem };
      });
      released.emit(call.repository.id);
      if (response.outcome !== "unreadable") return response;
      throw new Refusal(
        "verdict_unreadable",
        `The model's reply could not be read, twice (${response.problem}): try again, or check the runner and the gate's prompt.`,
      );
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
