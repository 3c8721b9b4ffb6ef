import { describe, expect, test } from "vitest";
import { Thread, TriageSettings } from "../../../libs/contracts/index.js";
import {
  decideCancel,
  decideFinish,
  decideQueue,
  decideRunEnd,
  decideRunStart,
  decideStart,
  decideWithdraw,
  dispatchIdFor,
} from "./decide-dispatch.js";
import { evolveDispatch, evolveThread, newDispatch, newThread } from "./evolve.js";

const [EARLY, LATE] = ["2030-01-01T09:00:00.000Z", "2030-01-01T10:00:00.000Z"];
const [ANN, EVE] = [
  { account: "ann", isMaintainer: false },
  { account: "eve", isMaintainer: false },
];
const DEFAULTS = TriageSettings.create();

const cause = (reason, timestamp = EARLY) => ({
  reason,
  role: "implementer",
  notification_id: reason,
  timestamp,
  count: 1,
});
const event = (name, value = {}) => ({ $case: `dispatch_${name}`, value: { dispatch_id: "d-1", ...value } });
const queued = (dispatch_id = "d-1") => event("queued", { dispatch_id, thread_id: "shop#1", cause: cause("assigned") });
const started = (run_id = "") => event("started", { run_id });
const refusal = (reason) => expect.objectContaining({ reason });

/** Folds events that ann caused, and returns the thread and its dispatches. */
function given(...events) {
  let thread = newThread("r/shop#1", Thread.create({ id: "shop#1" }));
  const dispatches = {};
  for (const body of events) {
    const [id, stored] = [body.value.dispatch_id, { body, time: EARLY, account: "ann" }];
    dispatches[id] = evolveDispatch(dispatches[id] ?? newDispatch(id, "acme/shop", EARLY), stored);
    thread = evolveThread(thread, dispatches[id], stored);
  }
  return { thread, dispatch: dispatches["d-1"], next: dispatches["d-2"] };
}

describe("queueing", () => {
  test("a cause joins the waiting dispatch", () => {
    const { thread } = given(queued());
    expect(decideQueue(thread, dispatchIdFor(thread, 7), cause("author"))).toEqual(
      event("joined", { cause: cause("author") }),
    );
  });

  test("a cause that arrives during a run queues a new dispatch", () => {
    const { thread } = given(queued(), started());
    const id = dispatchIdFor(thread, 7);
    expect(id).toMatch(/^d-[0-9a-f]{16}$/);
    expect(decideQueue(thread, id, cause("assigned"))).toEqual(queued(id));
  });
});

describe("withdrawing a request", () => {
  test("cancels a dispatch that has no other cause", () => {
    const events = decideWithdraw(given(queued()).dispatch, "assigned", EARLY);
    expect(events).toEqual([event("cancelled", { reason: "The request was withdrawn." })]);
  });

  test("removes one of several causes", () => {
    const { dispatch } = given(queued(), event("joined", { cause: cause("author") }));
    expect(decideWithdraw(dispatch, "assigned", LATE)).toEqual([event("cause_withdrawn", { reason: "assigned" })]);
  });

  test("leaves a request that was made again later, and any other request", () => {
    const { dispatch } = given(queued(), event("joined", { cause: cause("assigned", LATE) }));
    expect(decideWithdraw(dispatch, "assigned", EARLY)).toEqual([]);
    expect(decideWithdraw(dispatch, "review_requested", LATE)).toEqual([]);
  });
});

describe("starting", () => {
  test("a waiting dispatch starts, by hand or for a run", () => {
    const { dispatch, thread } = given(queued());
    expect(decideStart(dispatch, thread)).toEqual(started());
    expect(decideRunStart(dispatch, thread, "run-1")).toEqual([started("run-1")]);
  });

  test("a cancelled dispatch does not", () => {
    const { dispatch, thread } = given(queued(), event("cancelled"));
    expect(() => decideStart(dispatch, thread)).toThrow(refusal("wrong_dispatch_state"));
    expect(decideRunStart(dispatch, thread, "run-1")).toEqual([]);
  });

  test("a thread runs one dispatch at a time", () => {
    const { next, thread } = given(queued(), started(), queued("d-2"));
    expect(() => decideStart(next, thread)).toThrow("its thread is still running d-1");
    expect(decideRunStart(next, thread, "run-2")).toEqual([]);
  });

  test("a replayed run does not start its dispatch again", () => {
    const { dispatch, thread } = given(queued(), started("run-1"), event("returned"));
    expect(decideRunStart(dispatch, thread, "run-1")).toEqual([]);
  });
});

describe("the end of a run", () => {
  const ended = (outcome, run_id = "run-1") => ({ run_id, outcome, summary: "Done", session: "s" });
  const finished = (outcome) => event("finished", { outcome, summary: "Done", session: "s" });
  const running = [queued(), started("run-1")];

  test.each([
    ["landed", [finished("succeeded")]],
    ["revoked", [finished("failed")]],
    ["failed", [event("returned")]],
  ])("with the outcome %s", (outcome, events) => {
    const { dispatch, thread } = given(...running);
    expect(decideRunEnd(dispatch, thread, ended(outcome), DEFAULTS)).toEqual(events);
  });

  test("unfinished work joins the dispatch that was queued meanwhile", () => {
    const { dispatch, thread } = given(...running, queued("d-2"));
    const joined = event("joined", { dispatch_id: "d-2", cause: cause("assigned") });
    expect(decideRunEnd(dispatch, thread, ended("failed"), DEFAULTS)).toEqual([finished("failed"), joined]);
  });

  test("unfinished work on a closed thread is dropped, unless the guard is off", () => {
    const { dispatch, thread } = given(...running);
    const closed = { ...thread, thread: { ...thread.thread, closed: true } };
    const guardOff = { ...DEFAULTS, disabled_guards: ["closed_thread"] };
    expect(decideRunEnd(dispatch, closed, ended("failed"), DEFAULTS)).toEqual([finished("failed")]);
    expect(decideRunEnd(dispatch, closed, ended("failed"), guardOff)).toEqual([event("returned")]);
  });

  test("an earlier run, or a run of a cancelled dispatch, changes nothing", () => {
    for (const later of [[event("returned"), started("run-2")], [event("cancelled")]]) {
      const { dispatch, thread } = given(...running, ...later);
      expect(decideRunEnd(dispatch, thread, ended("landed"), DEFAULTS)).toEqual([]);
    }
  });
});

describe("finishing and cancelling by hand", () => {
  const request = { outcome: "", summary: "Done", session: "" };

  test("only the starter or a maintainer ends a running dispatch", () => {
    const { dispatch } = given(queued(), started());
    for (const caller of [ANN, { ...EVE, isMaintainer: true }]) {
      expect(decideFinish(dispatch, request, caller)).toEqual(event("finished", { ...request, outcome: "succeeded" }));
      expect(decideCancel(dispatch, "No", caller)).toEqual([event("cancelled", { reason: "No" })]);
    }
    expect(() => decideFinish(dispatch, request, EVE)).toThrow(refusal("permission_denied"));
    expect(() => decideCancel(dispatch, "No", EVE)).toThrow(refusal("permission_denied"));
    expect(() => decideFinish(dispatch, { ...request, outcome: "won" }, ANN)).toThrow(refusal("invalid_argument"));
  });

  test("a waiting dispatch can be cancelled by anyone, and cannot finish", () => {
    const { dispatch } = given(queued());
    expect(decideCancel(dispatch, "No", EVE)).toEqual([event("cancelled", { reason: "No" })]);
    expect(() => decideFinish(dispatch, request, ANN)).toThrow(refusal("wrong_dispatch_state"));
  });

  test("cancelling twice changes nothing, and a finished dispatch cannot be cancelled", () => {
    expect(decideCancel(given(queued(), event("cancelled")).dispatch, "No", ANN)).toEqual([]);
    const { dispatch } = given(queued(), started(), event("finished"));
    expect(() => decideCancel(dispatch, "No", ANN)).toThrow(refusal("wrong_dispatch_state"));
  });
});
