import { expect, test } from "vitest";
import { CATEGORIES } from "../../../libs/server/config/source-categories.js";
import { needsMove, statusFromLabels } from "./status.js";

test.each([
  ["claim", ["backlog", "todo", "unknown"]],
  ["release", ["in-progress"]],
  ["close", ["backlog", "todo", "in-progress", "unknown"]],
  ["reopen", ["done", "cancelled"]],
])("a %s changes an item that is %j", (move, categories) => {
  expect(CATEGORIES.filter((category) => needsMove(move, { name: "", category }))).toEqual(categories);
});

test("an open issue takes its status from the first label that names an open one", () => {
  const statusOf = (names, mapping) =>
    statusFromLabels(
      names.map((name) => ({ name })),
      mapping,
    );
  expect(statusOf(["bug", "done", "Status: In Review"])).toEqual({ name: "In Review", category: "in-progress" });
  expect(statusOf(["ready"], { Ready: "backlog" }).category).toBe("backlog");
  expect(statusOf(["bug"])).toEqual({ name: "open", category: "todo" });
});
