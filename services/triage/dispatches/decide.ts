import { LONG_TEXT, oneOf, within } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type {
  Dispatch,
  DispatchCause,
  FinishDispatchRequest,
  RunFinished,
  TriageSettings,
} from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { endsDispatch, isSuccess } from "../../../libs/domain/runs/outcomes.js";
import { digest } from "../store/ids.js";
import type { ThreadRow } from "../store/tables.js";
import { isOn } from "../verdicts/decide.js";

export interface Acting {
  readonly account: string;
  readonly isMaintainer: boolean;
}

const MAX_SESSION = 2_000;

/** The thread's dispatch that waits, or else a new one. */
export function dispatchIdFor({ waiting_id, key }: ThreadRow, position: number): string {
  return waiting_id || `d-${digest(key, String(position))}`;
}

/** A thread has one waiting dispatch at most, so all that arrives during a run becomes one next run. */
export function decideQueue({ thread, waiting_id }: ThreadRow, dispatch_id: string, cause: DispatchCause): EventBody {
  return waiting_id
    ? { $case: "dispatch_joined", value: { dispatch_id, cause } }
    : { $case: "dispatch_queued", value: { dispatch_id, thread_id: thread.id, cause } };
}

/** Takes a request out of a waiting dispatch, unless it was made again after `timestamp`. */
export function decideWithdraw({ id: dispatch_id, causes }: Dispatch, reason: string, timestamp: string): EventBody[] {
  if (!causes.some((cause) => cause.reason === reason && cause.timestamp <= timestamp)) return [];
  return causes.length > 1
    ? [{ $case: "dispatch_cause_withdrawn", value: { dispatch_id, reason } }]
    : [{ $case: "dispatch_cancelled", value: { dispatch_id, reason: "The request was taken back." } }];
}

export function decideStart(dispatch: Dispatch, { running_id }: ThreadRow): EventBody {
  if (dispatch.state !== "waiting") throw wrongState(dispatch, "start one that is waiting");
  if (running_id) throw wrongState(dispatch, `its thread is still running ${running_id}, so start it after that`);
  return { $case: "dispatch_started", value: { dispatch_id: dispatch.id, run_id: "" } };
}

/** Follows the tracker, which has granted a run. An event that is handled again changes nothing. */
export function decideRunStart({ id, state, run_ids }: Dispatch, thread: ThreadRow, run_id: string): EventBody[] {
  if (state !== "waiting" || thread.running_id || run_ids.includes(run_id)) return [];
  return [{ $case: "dispatch_started", value: { dispatch_id: id, run_id } }];
}

/** Work that a run left undone waits again: by itself, or with what has arrived meanwhile. */
export function decideRunEnd(
  dispatch: Dispatch,
  row: ThreadRow,
  run: RunFinished,
  settings: TriageSettings,
): EventBody[] {
  const { id: dispatch_id, state, run_ids, causes } = dispatch;
  if (state !== "running" || run_ids.at(-1) !== run.run_id) return [];
  const outcome = isSuccess(run.outcome) ? "succeeded" : "failed";
  const finished: EventBody = {
    $case: "dispatch_finished",
    value: { dispatch_id, outcome, summary: run.summary, session: run.session },
  };
  if (endsDispatch(run.outcome) || (row.thread.closed && isOn("closed_thread", settings))) return [finished];
  if (!row.waiting_id) return [{ $case: "dispatch_returned", value: { dispatch_id } }];
  return [finished, ...causes.map((cause) => decideQueue(row, row.waiting_id, cause))];
}

export function decideFinish(dispatch: Dispatch, request: FinishDispatchRequest, acting: Acting): EventBody {
  const value = {
    dispatch_id: dispatch.id,
    outcome: oneOf("outcome", request.outcome || "succeeded", ["succeeded", "failed"]),
    summary: within("summary", request.summary, LONG_TEXT),
    session: within("session", request.session, MAX_SESSION),
  };
  if (dispatch.state !== "running") throw wrongState(dispatch, "only one that is running can finish");
  requireStarter(dispatch, acting);
  return { $case: "dispatch_finished", value };
}

export function decideCancel(dispatch: Dispatch, reason: string, acting: Acting): EventBody[] {
  if (dispatch.state === "cancelled") return [];
  if (dispatch.state === "finished") throw wrongState(dispatch, "there is nothing left to cancel");
  if (dispatch.state === "running") requireStarter(dispatch, acting);
  return [
    { $case: "dispatch_cancelled", value: { dispatch_id: dispatch.id, reason: within("reason", reason, LONG_TEXT) } },
  ];
}

function requireStarter({ id, started_by }: Dispatch, { account, isMaintainer }: Acting): void {
  if (account === started_by || isMaintainer) return;
  throw new Refusal("permission_denied", `${id} was started by ${started_by}: leave it to them, or ask a maintainer.`, {
    id,
  });
}

function wrongState({ id, state }: Dispatch, advice: string): Refusal {
  return new Refusal("wrong_dispatch_state", `${id} is ${state}: ${advice}.`, { id, state });
}
