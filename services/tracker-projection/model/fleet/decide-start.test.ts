import { test } from "vitest";
import { StartRunRequest } from "../../../../libs/contracts/index.js";
import { runIdOf } from "../../../../libs/domain/runs/run-id.js";
import { claimed, created, finished, given, started } from "../../../../test/tracker/given.js";
import { hashLease } from "../issues/lease.js";
import { canStart, readStartOptions } from "./decide-start.js";

const dispatch = (count = 1, id = "d-1") => ({
  id,
  role: "implementer",
  causes: [{ count }],
  thread: { id: "pr-1", title: "Thread" },
});
const mayStart =
  (offered) =>
  ({ job, issue }) =>
    canStart({ job, issue, dispatch: offered });
const stuck = [started({ dispatch: dispatch() }), finished("needs_person")];

test("a run on a ready issue claims it with the same lease", () =>
  given(created("t-1"))
    .when(started())
    .thenEvents(
      { issue_claimed: { lease_hash: hashLease("secret"), ttl_ms: 60_000 } },
      {
        run_started: {
          run_id: runIdOf("secret"),
          role: "implementer",
          title: "Task",
          attempt: 1,
          max_attempts: 3,
          back_off_ms: 10_000,
        },
      },
    ));

test.each([
  ["has no issue", [], dispatch()],
  ["only reviews", [created("t-1")], { ...dispatch(), role: "reviewer" }],
  ["is on an issue in review", [created("t-1", { status: "in_review" })], dispatch()],
])("a run that %s claims nothing", (_name, steps, offered) =>
  given(steps)
    .when(started({ dispatch: offered }))
    .thenEvents({ run_started: { dispatch_id: "d-1", role: offered.role } }),
);

test("the attempt follows the failed ones, and starts again for a stuck job", async () => {
  const failed = [started({ dispatch: dispatch(), max_attempts: 2 }), finished("failed")];
  const again = started({ dispatch: dispatch(), lease: "second", max_attempts: 2 });
  await given(failed)
    .when(again)
    .thenEvents({ run_started: { attempt: 2 } });
  await given(failed, again, finished("failed"))
    .when(started({ dispatch: dispatch(2), lease: "third" }))
    .thenEvents("job_retried", { run_started: { attempt: 1 } });
});

test.each([
  ["is new", [], dispatch(), true],
  ["is running", [started({ dispatch: dispatch() })], dispatch(2), false],
  ["backs off", [started({ dispatch: dispatch() }), finished("failed")], dispatch(2), false],
  ["has a claimed issue", [created("t-1"), claimed()], dispatch(), false],
  ["has just completed this dispatch", [started({ dispatch: dispatch() }), finished("answered")], dispatch(), false],
  ["is stuck, with no new notification", stuck, dispatch(), false],
  ["is stuck, with a new notification", stuck, dispatch(2), true],
  [
    "is stuck, and has seen both of its dispatches",
    [stuck, started({ dispatch: dispatch(1, "d-2"), lease: "second" }), finished("needs_person")],
    dispatch(),
    false,
  ],
])("whether a dispatch starts a job that %s", (_name, steps, offered, expected) =>
  given(steps).when(mayStart(offered)).thenResult(expected),
);

test("a worker says which work it takes", () =>
  given()
    .when(() => readStartOptions(StartRunRequest.fromPartial({ takes: ["reviewer"] })))
    .thenResult({ takesIssues: false, roles: ["reviewer"] }));

test.each([{ ttl: "0" }, { max_attempts: -1 }, { takes: ["anything"] }])("%j is refused", (request) =>
  given(created("t-1")).when(started(request)).thenRefused("invalid_argument"),
);
