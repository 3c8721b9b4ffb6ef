import { expect, test } from "vitest";
import { Notification, Thread, TriageSettings } from "../../../libs/contracts/index.js";
import { decideNotification } from "./decide-notification.js";
import { newThread } from "./evolve.js";

const [NOW, HOUR] = [Date.parse("2030-01-01T12:00:00Z"), 3_600_000];
const timestamp = new Date(NOW).toISOString();
const CONTEXT = {
  repositoryId: "r",
  settings: TriageSettings.create({ budget: 2 }),
  notifiers: { phone: { account: "Admin" }, other: { account: "ann" } },
  now: NOW,
  position: 7,
};

const given = (state = {}) => ({
  when: (reason, facts = {}) => {
    const about = { repository: "acme/shop", number: 1, actor: "ann", title: "Cart" };
    const notification = Notification.create({ id: "n-1", reason, timestamp, ...about });
    const incoming = { notification, own: false, writer: true, backlog: false, surfaceTo: "admin", ...facts };
    return decideNotification(incoming, { ...newThread("key", Thread.create({ id: "t" })), ...state }, CONTEXT);
  },
});

test("the verdict agent queues a dispatch", () => {
  const { triaged, events } = given().when("assigned");
  const cause = { reason: "assigned", role: "implementer", notification_id: "n-1", timestamp, count: 1 };
  expect(triaged).toMatchObject({ dispatch_id: expect.stringMatching(/^d-/), item_id: "", thread_id: "t" });
  expect(events).toEqual([
    { $case: "notification_triaged", value: { triaged } },
    { $case: "dispatch_queued", value: { dispatch_id: triaged.dispatch_id, thread_id: "t", cause } },
  ]);
});

test("the verdict surface adds an item, for the notifiers of its account", () => {
  const { triaged, events } = given().when("mention");
  const item = {
    id: triaged.item_id,
    account: "admin",
    kind: "notification",
    summary: "mention by ann in acme/shop#1.",
  };
  expect(events.slice(1)).toMatchObject([{ $case: "inbox_item_added", value: { item, notifiers: ["phone"] } }]);
});

test("an item names the guard that sent it to a person", () => {
  const [, added] = given().when("assigned", { writer: false }).events;
  expect(added.value.item.summary).toMatch(
    /^assigned by ann in acme\/shop#1\. The guard trusted_actor makes it surface/,
  );
});

test("the verdict ignore is only recorded", () => {
  expect(given().when("ci_activity").events).toMatchObject([{ $case: "notification_triaged" }]);
});

test.each([
  ["two dispatches within the hour", { queued_at: [NOW - HOUR + 1, NOW] }, "surface"],
  ["one of them an hour old", { queued_at: [NOW - HOUR, NOW] }, "agent"],
  ["one of them still waiting, which costs nothing to join", { queued_at: [NOW, NOW], waiting_id: "d-1" }, "agent"],
  ["a spent budget that has been reported", { queued_at: [NOW, NOW], over_budget_at: NOW - 1 }, "ignore"],
  ["a later withdrawal", { withdrawn_at: { assigned: "2030-01-01T12:00:01.000Z" } }, "ignore"],
  ["a withdrawal in the same second", { withdrawn_at: { assigned: timestamp } }, "agent"],
  ["a closed thread", { thread: Thread.create({ closed: true }) }, "surface"],
])("an assignment, given %s", (_name, state, verdict) => {
  expect(given(state).when("assigned").triaged.decision.verdict).toBe(verdict);
});
