import { expect, test } from "vitest";
import { issueTask, splitCriteria } from "./issue-task.js";

test.each([
  ["- [ ] One\n- [x] Two", ["One", "Two"]],
  ["\uFEFF1. One\r\n\r\n2) Two\r\n", ["One", "Two"]],
  ["One\nTwo", ["One", "Two"]],
  ["  - One\n  - Two", ["One", "Two"]],
  ["* One\n  goes on\n  * in detail\n* Two", ["One goes on * in detail", "Two"]],
  ["## Cart\nWhen it is empty:\n- One\n- Two\nLast:", ["## Cart When it is empty: One", "Two", "Last:"]],
  [" \n", []],
])("the criteria in %j", (text, criteria) => expect(splitCriteria(text)).toEqual(criteria));

const ISSUE = { id: "t-1", title: "Title", description: "Text", acceptance_criteria: "- One" };

test("an issue with no criteria is judged by its description", () => {
  expect(issueTask({ ...ISSUE, acceptance_criteria: "" }, []).criteria).toEqual([
    expect.stringContaining("description"),
  ]);
});

test("the hash covers every text", () => {
  const others = Object.keys(ISSUE).map((field) => issueTask({ ...ISSUE, [field]: "other" }, []));
  const hashes = [issueTask(ISSUE, []), issueTask(ISSUE, ["Also this"]), ...others].map(({ hash }) => hash);
  expect(new Set(hashes).size).toBe(6);
});

test("a text that is too long is refused, and not cut", () => {
  expect(() => issueTask(ISSUE, ["x".repeat(300_000)])).toThrow("256 KiB");
});
