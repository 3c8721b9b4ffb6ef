import { test } from "vitest";
import { created, given, reported, started } from "../../../../test/tracker/given.js";
import { decideCommit } from "./decide-report.js";

const running = [created("t-1"), started()];
const finding = (text) => ({ gate: "style", severity: "MINOR", text });
const record =
  (commit, branch = "work") =>
  ({ runRows }) =>
    decideCommit(runRows, { commit, branch });

test("a report records only what has changed or grown", () =>
  given(running, reported({ model: "m", step: "check", input_tokens: 50, output_tokens: 5 }))
    .when(reported({ model: "m", step: "review", input_tokens: 40, output_tokens: 9 }))
    .thenEvents({ run_reported: { report: { model: "", step: "review", input_tokens: 0, output_tokens: 9 } } }));

test("the same report again has no events, unless it has a log", async () => {
  const report = { step: "check", cost_usd: 1, findings: [finding("a")] };
  await given(running, reported(report)).when(reported(report)).thenEvents();
  await given(running, reported(report))
    .when(reported(report, "Log"))
    .thenEvents({ run_reported: { log: "Log" } });
});

test("a finding is recorded once, and a run keeps 200", async () => {
  const many = Array.from({ length: 199 }, (_, index) => finding(String(index)));
  await given(running, reported({ findings: many }))
    .when(reported({ findings: ["0", "a", "b"].map(finding) }))
    .thenEvents({ run_reported: { report: { findings: [finding("a")] } } });
  await given(running)
    .when(reported({ findings: ["a", "a"].map(finding) }))
    .thenEvents({ run_reported: { report: { findings: [finding("a")] } } });
});

test("a long log keeps its end", () =>
  given(running)
    .when(reported({}, `${"x".repeat(40_000)}end`))
    .thenEvents({ run_reported: { log: `…${"x".repeat(31_996)}end` } }));

test.each([-1, Number.NaN])("the cost %d is refused", (cost_usd) =>
  given(running).when(reported({ cost_usd })).thenRefused("invalid_argument"),
);

test("a commit is recorded once for each branch, and needs its full hash", async () => {
  const commit = "a".repeat(40);
  await given(running, record(commit)).when(record(commit.toUpperCase())).thenEvents();
  await given(running, record(commit))
    .when(record(commit, "main"))
    .thenEvents({ commit_recorded: { issue_id: "t-1", commit, branch: "main" } });
  await given(running).when(record("abc123")).thenRefused("invalid_argument");
});
