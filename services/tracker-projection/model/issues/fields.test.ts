import { expect, test } from "vitest";
import { given, settings, stateAfter, timeAt } from "../../../../test/tracker/given.js";
import { readFields, readLabels } from "./fields.js";

const read =
  (fields, current?) =>
  ({ context }) =>
    readFields(fields, context, current);

test.each([
  ["status", "In Progress", "in_progress"],
  ["status", "QA", "QA"],
  ["issue_type", "Bug", "bug"],
  ["issue_type", "Incident", "Incident"],
  ["priority", "P0", "0"],
  ["estimated_minutes", " 007", "7"],
  ["defer_until", "+2h", timeAt(7_200_000)],
  ["defer_until", "2031-05-06", "2031-05-06T00:00:00Z"],
  ["metadata", '{ "a": 1 }', '{"a":1}'],
  ["description", " as it is ", " as it is "],
])("the %s %j is stored as %j", (name, text, value) =>
  given(settings({ statuses: { QA: "in_progress" }, types: ["Incident"] }))
    .when(read({ [name]: text }))
    .thenResult({ [name]: value }),
);

test.each([
  ["status", "QA"],
  ["issue_type", "Incident"],
  ["priority", "5"],
  ["estimated_minutes", "1.5"],
  ["defer_until", "2031"],
  ["metadata", "{"],
])("the %s %j is refused", (name, text) =>
  given()
    .when(read({ [name]: text }))
    .thenRefused("invalid_issue"),
);

test("all invalid fields are in one error", () =>
  given()
    .when(read({ title: "", priority: "9" }))
    .thenRefused("invalid_issue", "; and the priority"));

test("a field over its limit is refused", () =>
  given()
    .when(read({ title: "x".repeat(2_001) }))
    .thenRefused("too_large"));

test("unchanged fields are dropped, even if they are invalid", async () => {
  const current = { status: "imported-status", priority: "1" };
  expect(read({ status: "imported-status", priority: "P1" }, current)(await stateAfter())).toEqual({});
});

test("a blank label is refused", () =>
  given()
    .when(() => readLabels(["a", " "]))
    .thenRefused("invalid_issue"));
