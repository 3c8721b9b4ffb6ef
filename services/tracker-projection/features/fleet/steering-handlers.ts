import type { EventBody } from "../../../../libs/contracts/event-body.js";
import {
  AnswerQuestionResponse,
  type ApproveChangeRequest,
  type Job,
  RetryJobResponse,
  ReworkChangeResponse,
  Role,
  SteerRunResponse,
  StopJobResponse,
} from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { decideGrant, requireBudgetLeft } from "../../model/fleet/decide-budget.js";
import {
  commitInFlight,
  decideAnswer,
  decideApproval,
  decideRetry,
  decideRework,
  decideSteer,
  decideStop,
  type JobRows,
} from "../../model/fleet/decide-steering.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import type { FleetHandlers } from "../handlers.js";
import { readBudget } from "./budgets.js";
import { requireJobRows } from "./queries.js";

type Names = "steerRun" | "stopJob" | "answerQuestion" | "reworkChange" | "retryJob";

/** A grant leaves such a job waiting, since a retry would withdraw what a person is to decide on. */
const WAITS_FOR_A_DECISION = ["plan", "approval", "question"];

/** The calls with which a person directs one job. */
export function steeringHandlers(store: TrackerStore): FleetHandlers<Names> {
  return {
    steerRun: ({ id, text }, call) =>
      store.command(call, SteerRunResponse, (session) => change(session, id, (rows) => decideSteer(rows, text))),

    stopJob: ({ id, reason }, call) =>
      store.command(call, StopJobResponse, async (session) => {
        const caller = { account: call.actor.account, isMaintainer: call.repository.role >= Role.ROLE_MAINTAIN };
        const pushing_commit = commitInFlight(await requireJobRows(session.view, id));
        return { pushing_commit, ...(await change(session, id, (rows, now) => decideStop(rows, reason, caller, now))) };
      }),

    answerQuestion: ({ id, text }, call) =>
      store.command(call, AnswerQuestionResponse, (session) =>
        change(session, id, (rows, now) => decideAnswer(rows, text, now)),
      ),

    reworkChange: ({ id, text }, call) =>
      store.command(call, ReworkChangeResponse, async (session) => {
        const current = await requireJobRows(session.view, id);
        requireBudgetLeft(current, await readBudget(session.view, current.job));
        return change(session, id, (rows, now) => decideRework(rows, text, now));
      }),

    retryJob: ({ id, stuck_on, grant_usd }, call) =>
      store.command(call, RetryJobResponse, async (session) => {
        const isGrant = grant_usd !== undefined;
        if (isGrant && call.repository.role < Role.ROLE_MAINTAIN)
          throw new Refusal("permission_denied", "Granting more money needs the role maintain: ask a maintainer.");
        const budget = await readBudget(session.view, (await requireJobRows(session.view, id)).job, isGrant);
        return change(session, id, (rows, now) => [
          ...decideGrant(rows, grant_usd, budget),
          ...(isGrant && WAITS_FOR_A_DECISION.includes(rows.job.job.stuck_on ?? "")
            ? []
            : decideRetry(rows, stuck_on, now)),
        ]);
      }),
  };
}

/** Approves a change. The call's handler is with the plans, because it approves those too. */
export function approveChange(session: TrackerSession, { id, digest }: ApproveChangeRequest): Promise<{ job: Job }> {
  return change(session, id, (rows, now) => decideApproval(rows, digest, now));
}

async function change(
  { view, append, now }: TrackerSession,
  id: string,
  decide: (rows: JobRows, now: number) => EventBody[],
): Promise<{ job: Job; changed: boolean }> {
  const rows = await requireJobRows(view, id);
  const events = decide(rows, now);
  await append(...events);
  return { job: ((await view.jobs.get(rows.job.key)) ?? rows.job).job, changed: events.length > 0 };
}
