import { expect, test } from "vitest";
import { filterOfConditions } from "./issue-filter.js";

test("--where takes the filters of muster list", () => {
  const conditions = ["label=ui,a=b", "label=api", "priority=0,1", "unassigned", "updated_since=2d", "query=a, b"];
  expect(filterOfConditions(conditions)).toEqual({
    labels: ["ui", "a=b", "api"],
    priorities: ["0", "1"],
    unassigned: true,
    updated_since: "2d",
    q: "a, b",
  });
});

test.each([
  [["lable=ui"], "start it with one of"],
  [["label="], "give a value"],
  [["ready=false"], "write just ready"],
  [["type=bug", "type=task"], "only once"],
])("--where %j is refused", (conditions, advice) => {
  expect(() => filterOfConditions(conditions)).toThrow(advice);
});
