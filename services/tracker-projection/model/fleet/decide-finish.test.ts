import { describe, test } from "vitest";
import { FinishRunRequest } from "../../../../libs/contracts/index.js";
import { claimed, closed, created, finished, given, started, timeAt, updated } from "../../../../test/tracker/given.js";
import { claimOf } from "../claims/decide.js";
import { decideReviewEnd, readRunResult } from "./decide-finish.js";
import { decideCommit } from "./decide-report.js";

const commit = "a".repeat(40);
const pull_request = { thread_id: "pr-1", url: "https://forge.example/1" };
const running = [created("t-1"), started()];
const reviewer = { dispatch: { id: "d-1", role: "reviewer" } };

/** This many runs in a row with one outcome, and then the start of one more. */
const afterRuns = (count, outcome, request = {}) => [
  Array.from({ length: count }, (_, index) => [started({ ...request, lease: `lease-${index}` }), finished(outcome)]),
  started(request),
];

describe("a run's result", () => {
  const read =
    (request) =>
    ({ runRows }) =>
      readRunResult(runRows, FinishRunRequest.fromPartial(request));

  test("defaults to the commit that was recorded last", () =>
    given(running, ({ runRows }) => decideCommit(runRows, { commit, branch: "work" }))
      .when(read({ outcome: "in_review", pull_request }))
      .thenResult({ commit, branch: "work", pull_request }));

  test.each([
    ["", 60_000],
    ["5s", 5_000],
  ])("after a rate limit with retry_after %j waits %i ms", (retry_after, retryAfterMs) =>
    given(running)
      .when(read({ outcome: "rate_limited", retry_after }))
      .thenResult({ retryAfterMs }),
  );

  test.each([
    [{ outcome: "expired" }, "use one of"],
    [{ outcome: "answered" }, "for a dispatch"],
    [{ outcome: "failed", runner_trouble: {} }, "only with rate_limited"],
    [{ outcome: "landed" }, "full hash"],
    [{ outcome: "in_review", commit, pull_request: { url: "forge" } }, "URL"],
  ])("%j is refused", (request, message) =>
    given(running).when(read(request)).thenRefused("invalid_argument", message),
  );

  test("of a reviewer cannot have a commit", () =>
    given(started(reviewer))
      .when(read({ outcome: "landed", commit }))
      .thenRefused("invalid_argument", "reviewer"));
});

test.each([
  ["landed", [{ issue_closed: { reason: `Landed as ${commit} on main.` } }]],
  ["in_review", [{ issue_released: { status: "in_review" } }]],
  ["released", [{ issue_released: { status: "open" } }]],
  ["expired", ["lease_expired"]],
  ["needs_person", ["issue_released", { job_stuck: { subscribers: ["robin"] } }]],
])("the outcome %s changes the issue", (outcome, events) =>
  given(running)
    .when(finished(outcome, { commit, branch: "main" }))
    .thenEvents({ run_finished: { outcome, retry_at: "" } }, ...events),
);

test.each([
  [0, 10],
  [1, 20],
  [2, 40],
  [3, 80],
  [4, 160],
  [5, 300],
  [40, 300],
])("after %i earlier failures, a failure waits %i seconds", (failures, seconds) =>
  given(afterRuns(failures, "failed", { ...reviewer, max_attempts: 99 }))
    .when(finished("failed"))
    .thenEvents({ run_finished: { retry_at: timeAt(seconds * 1_000) } }),
);

test("the last attempt's failure makes the job stuck", () =>
  given(afterRuns(2, "failed", reviewer))
    .when(finished("failed"))
    .thenEvents({ run_finished: { retry_at: "" } }, { job_stuck: { reason: "All 3 attempts failed." } }));

test("a rate limit waits, and counts no attempt", () =>
  given(running)
    .when(finished("rate_limited", { retryAfterMs: 5_000 }))
    .thenState({ job: { job: { state: "backing_off", retry_at: timeAt(5_000), failed_attempts: 0 } } }));

test("a job is free at once when its worker dies, and stuck when the fifth in a row does", async () => {
  await given(afterRuns(3, "expired", reviewer))
    .when(finished("expired"))
    .thenEvents({ run_finished: { retry_at: "" } });
  await given(afterRuns(4, "expired", reviewer))
    .when(finished("expired"))
    .thenEvents("run_finished", "job_stuck");
});

test.each(["failed", "needs_person", "landed"])(
  "the outcome %s leaves an issue alone that was closed meanwhile",
  (outcome) =>
    given(running, closed("t-1"))
      .when(finished(outcome))
      .thenEvents({ run_finished: { retry_at: "" } }),
);

test("a run does not release a claim that is not its own", () =>
  given(created("t-1"), started({ ...reviewer, lease: "other" }), ({ issue, context }) =>
    claimOf(issue, { leaseId: "secret", ttlMs: 0 }, context),
  )
    .when(finished("released"))
    .thenEvents("run_finished"));

describe("a pull request", () => {
  const inReview = [running, finished("in_review", { commit, pull_request })];
  const ended =
    (merged) =>
    ({ runRows }) =>
      decideReviewEnd(runRows, { merged, merge_commit: merged ? "abc" : "" });

  test("that is merged closes the issue", () =>
    given(inReview)
      .when(ended(true))
      .thenEvents("job_review_ended", {
        issue_closed: { reason: `Merged as abc in ${pull_request.url}`, forced: false },
      }));

  test("that is not merged makes the job stuck", () =>
    given(inReview).when(ended(false)).thenEvents("job_review_ended", "issue_released", "job_stuck"));

  test("does not change an issue that is closed", () =>
    given(inReview, closed("t-1")).when(ended(true)).thenEvents("job_review_ended"));

  test("whose issue someone has taken back ends their claim only if it is merged", async () => {
    const takenBack = [inReview, updated({ fields: { status: "open" } }), claimed()];
    await given(takenBack).when(ended(false)).thenEvents("job_review_ended");
    await given(takenBack)
      .when(ended(true))
      .thenEvents("job_review_ended", { issue_closed: { forced: true } });
  });
});
