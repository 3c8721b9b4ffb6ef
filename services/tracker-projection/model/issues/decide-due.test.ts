import { test } from "vitest";
import { claimed, created, given, updated, wait } from "../../../../test/tracker/given.js";
import { decideDue } from "./decide-due.js";

const due = ({ issue, now }) => decideDue(issue, now);
const held = [created("t-1", { assignee: "sam" }), claimed(1_000)];

test("a lease expires at exactly its time", async () => {
  await given(held, wait(999)).when(due).thenEvents();
  await given(held, wait(1_000)).when(due).thenEvents("lease_expired");
});

test("an expired lease restores the issue", () =>
  given(held, wait(1_000))
    .when(due)
    .thenState({ issue: { ready: true, assignee: "sam", lease: null, due_at: null } }));

test("an assignee that was chosen during the claim stays", () =>
  given(held, updated({ fields: { assignee: "kim" } }), wait(1_000))
    .when(due)
    .thenState({ issue: { assignee: "kim" } }));

test("a lease with a ttl of 0 is never due", async () => {
  await given(created("t-1"))
    .when(claimed(0))
    .thenState({ issue: { due_at: null } });
  await given(created("t-1"), claimed(0), wait(1e12)).when(due).thenEvents();
});

test("a deferral ends once, at exactly its time", async () => {
  const deferred = created("t-1", { defer_until: "+1s" });
  await given(deferred, wait(999)).when(due).thenEvents();
  await given(deferred, wait(1_000)).when(due).thenEvents("deferral_ended");
  await given(deferred, wait(1_000), due).when(due).thenEvents();
});
