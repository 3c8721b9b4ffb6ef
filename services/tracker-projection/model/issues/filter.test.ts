import { expect, test } from "vitest";
import { given } from "../../../../test/tracker/given.js";
import { isNarrowed, lanesOf, readFilter } from "./filter.js";

test("a filter's values are normalized", () =>
  given()
    .when(() => readFilter({ status: "In-Progress", priority: "p1", q: " text " }, "lined-up"))
    .thenResult({ category: "in_progress", priority: 1, texts: ["text"], lane: 1 }));

test.each([
  [{ status: "blocked" }, "", "not a category"],
  [{ priority: "high" }, "", "priority filter"],
  [{ priorities: ["1", "high"] }, "", "priority filter"],
  [{ updated_since: "2030" }, "", "not a time"],
  [{}, "Done", "no lane"],
])("the filter %j with the lane %j is refused", (filter, lane, message) =>
  given()
    .when(() => readFilter(filter, lane))
    .thenRefused("invalid_argument", message),
);

test.each([
  [{}, false, [0, 1, 2, 3]],
  [{ status: "closed" }, false, [3]],
  [{ statuses: ["closed"] }, false, [3]],
  [{ statuses: ["closed", "blocked"] }, true, [0, 1, 2, 3]],
  [{ ready: true }, false, [1, 2]],
  [{ priority: "0" }, true, [0, 1, 2, 3]],
  [{ label: "ui", status: "in_progress" }, true, [0]],
])("the filter %j is narrowed: %s, and covers the lanes %j", (filter, narrowed, lanes) => {
  expect([isNarrowed(readFilter(filter)), lanesOf(readFilter(filter))]).toEqual([narrowed, lanes]);
});
