import { expect, test } from "vitest";
import { timeAt } from "../../../../test/tracker/given.js";
import { emptyRecord } from "./record.js";
import { decideParts } from "./three-way.js";

const record = (values = {}, more = {}) => {
  const empty = emptyRecord("t-1");
  return { ...empty, ...more, values: { ...empty.values, status: "open", updated_at: timeAt(10), ...values } };
};
const [base, deleted] = [record(), record({ status: "tombstone" })];
const [a, b] = [record({ title: "A" }), record({ title: "B" })];
const commented = record({}, { comments: [{ author: "sam", text: "Hi", created_at: timeAt(0) }] });

test.each([
  ["only the file changed it", { theirs: a }, ["title"], []],
  ["only Muster changed it", { ours: a }, [], []],
  ["both made the same change", { ours: a, theirs: a }, [], []],
  ["both changed it", { ours: a, theirs: b }, [], ["title"]],
  ["both changed it, with overwrite", { ours: a, theirs: b, overwrite: true }, ["title"], []],
  ["it conflicted in the last import", { base: b, ours: a, theirs: b, contestedBefore: ["title"] }, [], ["title"]],
  ["Muster undid an edit after the line was written", { theirs: a, ownEdits: { title: timeAt(10) } }, [], ["title"]],
  ["Muster undid an edit before the line was written", { theirs: a, ownEdits: { title: timeAt(9) } }, ["title"], []],
  [
    "each side added a label",
    { ours: record({}, { labels: ["a"] }), theirs: record({}, { labels: ["b"] }) },
    ["labels b"],
    [],
  ],
  ["the file deleted the issue", { theirs: deleted }, ["status"], []],
  ["the file deleted an edited issue", { ours: a, theirs: deleted }, [], ["status"]],
  ["the file deleted an issue with a new comment", { ours: commented, theirs: deleted }, [], ["status"]],
  ["Muster deleted the issue", { ours: deleted }, [], []],
  ["the file commented on a deleted issue", { ours: deleted, theirs: commented }, [], ["status"]],
])("when %s", (_name, { overwrite = false, ...sides }, taken, contested) => {
  const decision = decideParts(
    { base, ours: base, theirs: base, contestedBefore: [], ownEdits: {}, ...sides },
    overwrite,
  );
  expect(decision).toEqual({ taken: new Set(taken), contested });
});
