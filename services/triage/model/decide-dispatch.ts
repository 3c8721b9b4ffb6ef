import { LONG_TEXT, oneOf, within } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type {
  DispatchCause,
  FinishDispatchRequest,
  GetFleetResponse,
  RunFinished,
  TriageSettings,
} from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { heldBackByCap } from "../../../libs/domain/runs/cap.js";
import { endsDispatch, isSuccess } from "../../../libs/domain/runs/outcomes.js";
import { DISPATCH_OUTCOMES } from "../../../libs/domain/triage/states.js";
import { isGuardOn } from "./decide-verdict.js";
import type { StoredDispatch, ThreadState } from "./evolve.js";
import { shortHash } from "./ids.js";

export interface Caller {
  readonly account: string;
  readonly isMaintainer: boolean;
}

type DispatchOutcome = (typeof DISPATCH_OUTCOMES)[number];

const MAX_SESSION_LENGTH = 2_000;

/** Returns the id of the thread's waiting dispatch, or a new id if none is waiting. */
export function dispatchIdFor({ waiting_id, key }: ThreadState, position: number): string {
  return waiting_id || `d-${shortHash(key, String(position))}`;
}

/** A thread has at most one waiting dispatch, so all notifications that arrive during a run join one next run. */
export function decideQueue({ thread, waiting_id }: ThreadState, dispatch_id: string, cause: DispatchCause): EventBody {
  return waiting_id
    ? { $case: "dispatch_joined", value: { dispatch_id, cause } }
    : { $case: "dispatch_queued", value: { dispatch_id, thread_id: thread.id, cause } };
}

/** Removes a request from a waiting dispatch, unless the request was made again after `timestamp`. */
export function decideWithdraw(
  { id: dispatch_id, causes }: StoredDispatch,
  reason: string,
  timestamp: string,
): EventBody[] {
  if (!causes.some((cause) => cause.reason === reason && cause.timestamp <= timestamp)) return [];
  return causes.length > 1
    ? [{ $case: "dispatch_cause_withdrawn", value: { dispatch_id, reason } }]
    : [{ $case: "dispatch_cancelled", value: { dispatch_id, reason: "The request was withdrawn." } }];
}

/** Says which of the fleet's limits keeps a client from starting a dispatch, if one does. A pause is thrown, as for a claim. */
export function heldBackBy(fleet: GetFleetResponse | undefined, startedByHand: number): string {
  if (!fleet) return "";
  if (fleet.pause) throw new Refusal("paused", fleet.held_back, { by: fleet.pause.by });
  const runs = fleet.running.filter(({ place }) => place !== "given_up").length;
  return fleet.held_back || heldBackByCap(fleet.limits?.max_running ?? 0, runs, startedByHand);
}

export function decideStart(dispatch: StoredDispatch, { running_id }: ThreadState): EventBody {
  if (dispatch.state !== "waiting") throw wrongState(dispatch, "start one that is waiting");
  if (running_id) throw wrongState(dispatch, `its thread is still running ${running_id}, so start it after that`);
  return { $case: "dispatch_started", value: { dispatch_id: dispatch.id, run_id: "" } };
}

/** Starts the dispatch for which the tracker has granted a run. Handling the same event again changes nothing. */
export function decideRunStart(
  { id, state, run_ids }: StoredDispatch,
  thread: ThreadState,
  run_id: string,
): EventBody[] {
  if (state !== "waiting" || thread.running_id || run_ids.includes(run_id)) return [];
  return [{ $case: "dispatch_started", value: { dispatch_id: id, run_id } }];
}

/** If the run left its work undone, the dispatch waits again, or its causes join the dispatch that is waiting. */
export function decideRunEnd(
  dispatch: StoredDispatch,
  row: ThreadState,
  run: RunFinished,
  settings: TriageSettings,
): EventBody[] {
  const { id: dispatch_id, state, run_ids, causes } = dispatch;
  if (state !== "running" || run_ids.at(-1) !== run.run_id) return [];
  const outcome: DispatchOutcome = isSuccess(run.outcome) ? "succeeded" : "failed";
  const value = { dispatch_id, outcome, summary: run.summary, session: run.session };
  const finished: EventBody = { $case: "dispatch_finished", value };
  if (endsDispatch(run.outcome) || (row.thread.closed && isGuardOn("closed_thread", settings))) return [finished];
  if (!row.waiting_id) return [{ $case: "dispatch_returned", value: { dispatch_id } }];
  return [finished, ...causes.map((cause) => decideQueue(row, row.waiting_id, cause))];
}

export function decideFinish(dispatch: StoredDispatch, request: FinishDispatchRequest, caller: Caller): EventBody {
  const value = {
    dispatch_id: dispatch.id,
    outcome: oneOf("outcome", request.outcome || "succeeded", DISPATCH_OUTCOMES),
    summary: within("summary", request.summary, LONG_TEXT),
    session: within("session", request.session, MAX_SESSION_LENGTH),
  };
  if (dispatch.state !== "running") throw wrongState(dispatch, "only one that is running can finish");
  requireStarter(dispatch, caller);
  return { $case: "dispatch_finished", value };
}

export function decideCancel(dispatch: StoredDispatch, reason: string, caller: Caller): EventBody[] {
  if (dispatch.state === "cancelled") return [];
  if (dispatch.state === "finished") throw wrongState(dispatch, "there is nothing left to cancel");
  if (dispatch.state === "running") requireStarter(dispatch, caller);
  const value = { dispatch_id: dispatch.id, reason: within("reason", reason, LONG_TEXT) };
  return [{ $case: "dispatch_cancelled", value }];
}

function requireStarter({ id, started_by }: StoredDispatch, { account, isMaintainer }: Caller): void {
  if (account === started_by || isMaintainer) return;
  const message = `${id} was started by ${started_by}: leave it to them, or ask a maintainer.`;
  throw new Refusal("permission_denied", message, { id });
}

function wrongState({ id, state }: StoredDispatch, advice: string): Refusal {
  return new Refusal("wrong_dispatch_state", `${id} is ${state}: ${advice}.`, { id, state });
}
