import { expect, test } from "vitest";
import { type CommentRow, decideEditComment, requireOwnComment } from "./decide-comment.js";

const comment = (position: number, more: Partial<CommentRow> = {}): CommentRow => ({
  ...{ position, event: "CommentAdded", actor: "builder", run_id: "", text: `Text ${position}`, created_at: "then" },
  ...more,
});
const GIVEN = [
  comment(1, { run_id: "run-1" }),
  comment(2, { event: "CommentEdited" }),
  comment(3, { actor: "other" }),
  comment(4, { event: "IssueImported" }),
];
const find = (ref: string, run_id?: string) => requireOwnComment(GIVEN, ref, { account: "builder", label: "", run_id });

test("an account owns its comments and those of its runs, and a run only its own", () => {
  const found = [find("1"), find(" Last "), find("last", "run-1")];
  expect(found.map(({ position }) => position)).toEqual([1, 2, 1]);
  for (const [ref, run] of [["3"], ["4"], ["2", "run-1"]]) expect(() => find(ref, run)).toThrow("Only its author");
  expect(() => find("last", "run-2")).toThrow("You have no comment");
  expect(() => find("")).toThrow('give "last", or 1 for "Text 1", 2 for "Text 2".');
});

test("an edit needs a text, and the same text changes nothing", () => {
  expect(() => decideEditComment("t-1", GIVEN[0], " ")).toThrow("delete it instead");
  expect(decideEditComment("t-1", GIVEN[0], "Text 1")).toEqual([]);
  expect(decideEditComment("t-1", GIVEN[0], "New")).toEqual([
    { $case: "comment_edited", value: { issue_id: "t-1", comment_position: 1, text: "New", created_at: "then" } },
  ]);
});
