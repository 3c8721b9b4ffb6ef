import { expect, test } from "vitest";
import { InboxItem, InboxItemMarked, Thread } from "../../../libs/contracts/index.js";
import { decideCapture, decideHand, decideMark, itemIdOf } from "./decide-inbox.js";
import { newThread } from "./evolve.js";

const now = Date.parse("2030-01-01T00:00:00Z");
const THREAD = { ...newThread("key", Thread.create({ id: "t" })), waiting_id: "d-1" };

const given = (state) => InboxItem.create({ id: "i-1", state, notification_id: "n-1" });
const marked = (value) => ({ $case: "inbox_item_marked", value: InboxItemMarked.create({ item_id: "i-1", ...value }) });

test.each([
  ["unread", "read", "", [marked({ state: "read" })]],
  ["read", "read", "", []],
  ["unread", "snoozed", "", [marked({ state: "snoozed", snoozed_until: "2030-01-02T00:00:00.000Z" })]],
  ["snoozed", "snoozed", "1h", [marked({ state: "snoozed", snoozed_until: "2030-01-01T01:00:00.000Z" })]],
])("an item that is %s is marked %s for %j", (before, state, duration, events) => {
  expect(decideMark(given(before), { state, duration }, now)).toEqual(events);
});

test("an item cannot be marked captured, and only a snooze has a duration", () => {
  expect(() => decideMark(given("unread"), { state: "captured", duration: "" }, now)).toThrow("use one of read");
  expect(() => decideMark(given("unread"), { state: "read", duration: "1h" }, now)).toThrow("is for snoozing");
});

test("an item is captured once", () => {
  expect(decideCapture(given("unread"), "shop-1")).toEqual([marked({ state: "captured", issue_id: "shop-1" })]);
  expect(decideCapture(given("captured"), "shop-1")).toEqual([]);
});

test.each([
  ["review_requested", "", "reviewer"],
  ["mention", "", "implementer"],
  ["mention", "reviewer", "reviewer"],
])("handing over a %s with the role %j dispatches a %s", (reason, role, expected) => {
  const cause = {
    reason: "handed",
    role: expected,
    notification_id: "n-1",
    timestamp: "2030-01-01T00:00:00.000Z",
    count: 1,
  };
  expect(decideHand(given("unread"), THREAD, { reason, role, now, position: 7 })).toEqual([
    { $case: "dispatch_joined", value: { dispatch_id: "d-1", cause } },
    marked({ state: "handed", dispatch_id: "d-1" }),
  ]);
});

test("an item is handed over once, and needs a thread and a known role", () => {
  const command = { reason: "mention", role: "", now, position: 7 };
  expect(decideHand(given("handed"), THREAD, command)).toEqual([]);
  expect(() => decideHand(given("unread"), undefined, command)).toThrow("about no thread");
  expect(() => decideHand(given("unread"), THREAD, { ...command, role: "chef" })).toThrow('role is "chef"');
});

test("an item's id depends on its repository, its account and its cause", () => {
  const ids = ["r ann a", "r ann a", "s ann a", "r eve a", "r ann b"].map((parts) => itemIdOf(...parts.split(" ")));
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3, 4]);
});
