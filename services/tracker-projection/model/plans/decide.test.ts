import { expect, test } from "vitest";
import { PlannedIssue } from "../../../../libs/contracts/index.js";
import { JobRow } from "../rows/fleet.js";
import { IssueRow } from "../rows/issue.js";
import { PlanRow } from "../rows/plan.js";
import { decideEdit, decidePlanApproval, digestOf } from "./decide.js";

const issuesOf = (titles: Record<string, string>) =>
  Object.entries(titles).map(([key, title]) => PlannedIssue.fromPartial({ key, fields: { title } }));

function given(issue = {}) {
  const issues = issuesOf({ a: "A", b: "B", c: "C" });
  const duplicates = issues.map(({ key }) => ({ key, id: "t-9", title: "Old", status: "open" }));
  return {
    issue: { ...new IssueRow("r/t-1"), issue_type: "task", deliver: "plan", ...issue },
    job: new JobRow("r/t-1"),
    plan: { ...new PlanRow("r/t-1"), plan: { issues, duplicates }, digest: digestOf(issues) },
  };
}

test("an edit that changes nothing appends nothing", () => {
  expect(decideEdit(given(), issuesOf({ a: "A", b: "B", c: "C" }))).toEqual([]);
});

test("an edit unmarks the likely duplicates that it retitles or removes", () => {
  expect(decideEdit(given(), issuesOf({ a: "A", b: "Other" }))).toMatchObject([
    { value: { plan: { duplicates: [{ key: "a" }] } } },
  ]);
});

test.each([
  [{}, { issue_type: "epic", deliver: "" }],
  [{ origin: { source: "github" } }, { deliver: "" }],
])("approval makes the issue an epic, but leaves a type that a source owns", (issue, fields) => {
  const [, update] = decidePlanApproval(given(issue), ["t-2"]);
  expect(update).toEqual({ $case: "issue_updated", value: expect.objectContaining({ fields }) });
});
