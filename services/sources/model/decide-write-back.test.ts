import { expect, test } from "vitest";
import { decideWrite, decideWritten } from "./decide-write-back.js";

const ITEM = { source: "plan", kind: "task", id: "1" };
const [TODO, DONE] = [
  { name: "Open", category: "todo" },
  { name: "Shipped", category: "done" },
];

const when = ($case, value = {}) => {
  const body = { $case, value: { issue_id: "plan:1", ...value } };
  return decideWrite({ id: "e", correlation_id: "c", actor: { account: "ann" }, time: new Date(0), body });
};

test("a comment is written back with its author, its text and its event", () => {
  const origin = { event_id: "e", correlation_id: "c", created_at: "1970-01-01T00:00:00.000Z" };
  expect(when("comment_added", { text: "Hi" })).toEqual([
    { ...ITEM, ...origin, action: "comment", author: "ann", text: "Hi" },
  ]);
});

test.each([
  ["issue_claimed", "claim"],
  ["issue_released", "release"],
  ["lease_expired", "release"],
  ["issue_closed", "close"],
  ["issue_reopened", "reopen"],
])("%s is written back as a %s", (type, action) => expect(when(type)).toMatchObject([{ ...ITEM, action }]));

test("a sync, one of Muster's own issues, and a release for review are not written back", () => {
  expect(when("issue_synced")).toEqual([]);
  expect(when("issue_closed", { issue_id: "shop-1" })).toEqual([]);
  expect(when("issue_released", { status: "in_review" })).toEqual([]);
});

test.each([
  ["close", { changed: true, status: DONE }, false, "Shipped"],
  ["close", { changed: false, status: DONE }, false, undefined],
  ["close", { changed: false, status: DONE }, true, "Shipped"],
  ["close", { changed: false, status: TODO }, true, undefined],
  ["claim", { changed: false }, true, ""],
  ["comment", { changed: true }, false, ""],
  ["comment", { changed: false }, true, undefined],
])("a %s that returned %j (retry: %s) records the status %j", (action, result, isRetry, status) => {
  const events = status === undefined ? [] : [{ $case: "source_item_written", value: { item: ITEM, action, status } }];
  expect(decideWritten({ ...ITEM, action }, result, isRetry)).toEqual(events);
});
