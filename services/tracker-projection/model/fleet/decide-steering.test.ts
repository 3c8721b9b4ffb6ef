import { test } from "vitest";
import { RunReport } from "../../../../libs/contracts/index.js";
import { claimed, closed, created, finished, given, reported, started } from "../../../../test/tracker/given.js";
import { canStart } from "./decide-start.js";
import { decideAnswer, decideApproval, decideRetry, decideRework, decideSteer, decideStop } from "./decide-steering.js";

const steer = (text) => (state) => decideSteer(state.runRows, text);
const stop = (caller) => (state) => decideStop(state.runRows, "Wrong file", caller ?? state.caller, state.now);
const answer = (state) => decideAnswer(state.runRows, "8080", state.now);
const approve = (seen) => (state) => decideApproval(state.runRows, seen, state.now);
const rework = (state) => decideRework(state.runRows, "Shorter", state.now);
const retry = (stuckOn) => (state) => decideRetry(state.runRows, stuckOn ?? "", state.now);
const report = (fields) => reported(RunReport.fromPartial(fields));

const RUNNING = [created("t-1"), started({ host: "desk", steerable: true })];
const ASKING = [RUNNING, finished("needs_person", { summary: "Which port?", stuck_on: "question" })];
const WAITING = [RUNNING, report({ awaits_approval: "abc" }), finished("needs_person", { stuck_on: "approval" })];
const RESERVED = { state: "backing_off", reserved_for: "desk", failed_attempts: 0, problem: "" };

test("a steer is kept on the job, and is a comment too", async () => {
  await given(RUNNING).when(steer("Not that file")).thenEvents("run_steered", "comment_added");
  await given(RUNNING)
    .when(steer("Not that file"))
    .thenState({ job: { job: { instructions: { items: [{ kind: "steer", by: "robin", text: "Not that file" }] } } } });
});

test.each([
  ["no run", [created("t-1")], "has no running agent"],
  ["a question", ASKING, "muster answer"],
  ["an old worker", [created("t-1"), started()], "too old"],
  ["a push that has begun", [RUNNING, report({ step: "land" })], "too late"],
])("a steer that could not reach the agent is refused: %s", (_name, steps, message) =>
  given(steps).when(steer("No")).thenRefused("wrong_job_state", message),
);

test("an empty steer is refused", () => given(RUNNING).when(steer(" ")).thenRefused("invalid_argument"));

test.each([
  ["a running job", RUNNING],
  ["a job between attempts", [RUNNING, finished("failed")]],
  ["an issue that has had no run", [created("t-1")]],
])("a stop keeps %s from the workers", async (_name, steps) => {
  const stopped = { state: "stuck", stuck_on: "stopped", issue_id: "t-1", problem: "Stopped by robin: Wrong file" };
  await given(steps)
    .when(stop())
    .thenState({ issue: { status: "open", ready: false }, job: { job: stopped } });
  await given(steps, stop()).when(stop()).thenEvents();
  await given(steps, stop())
    .when(({ issue, job }) => canStart({ issue, job, dispatch: { id: "new", causes: [] } }))
    .thenResult(false);
});

test("another account's run is stopped only by a maintainer, and a plain claim is not stopped", async () => {
  await given(RUNNING)
    .when(stop({ account: "sam", isMaintainer: false }))
    .thenRefused("permission_denied");
  await given(RUNNING)
    .when(stop({ account: "sam", isMaintainer: true }))
    .thenEvents("job_stopped", { run_finished: { outcome: "stopped" } }, "issue_released", "job_stuck");
  await given(created("t-1"), claimed()).when(stop()).thenRefused("wrong_job_state", "release --force");
});

test("a stop withdraws a change that waits for approval", () =>
  given(WAITING, stop()).when(approve("")).thenRefused("wrong_job_state"));

test("an answer keeps its question, and reserves the job for the machine that asked", async () => {
  const instructions = { items: [{ kind: "answer", question: "Which port?", text: "8080" }] };
  await given(ASKING)
    .when(answer)
    .thenState({ job: { job: { ...RESERVED, instructions } } });
  for (const steps of [WAITING, RUNNING, [ASKING, answer]])
    await given(steps).when(answer).thenRefused("wrong_job_state", "no open question");
});

test("an approval is of the digest that waits", async () => {
  await given(WAITING)
    .when(approve("abc"))
    .thenState({ job: { job: { ...RESERVED, approved: "abc" } } });
  await given(WAITING).when(approve("old")).thenRefused("invalid_argument");
  await given(WAITING, retry()).when(approve("")).thenRefused("wrong_job_state");
});

test("rework of a branch that waits reopens the issue, and keeps the branch", () =>
  given(RUNNING, finished("in_review", { commit: "c", branch: "muster/t-1" }))
    .when(rework)
    .thenState({ issue: { status: "open" }, job: { job: { ...RESERVED, in_review: false, branch: "muster/t-1" } } }));

test("closing the issue forgets its instructions", () =>
  given(ASKING, answer)
    .when(() => closed("t-1"))
    .thenState({ job: { job: { state: "idle", instructions: undefined, reserved_for: undefined } } }));

test.each(["failed", "needs_person"])(
  "a retry after the outcome %s makes the issue ready, with no failed attempts",
  (outcome) =>
    given(RUNNING, finished(outcome))
      .when(retry())
      .thenState({ issue: { ready: true }, job: { job: { failed_attempts: 0 } } }),
);

test("a retry frees a reserved job for every machine", () =>
  given(ASKING, answer)
    .when(retry())
    .thenState({ issue: { ready: true } }));

test("a running job is not retried, nor one that is stuck on something else", async () => {
  await given(RUNNING).when(retry()).thenEvents();
  await given(ASKING).when(retry("review")).thenEvents();
});

test("closing an issue revokes a dispatch's run that has not claimed it", () =>
  given(RUNNING, finished("in_review"), started({ lease: "other", dispatch: { id: "d", role: "implementer" } }))
    .when(() => closed("t-1"))
    .thenState({ runRows: { run: { revocation: "Its issue was closed by robin." } } }));
