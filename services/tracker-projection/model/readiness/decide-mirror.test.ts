import { test } from "vitest";
import { closed, created, given, linked, stateAfter } from "../../../../test/tracker/given.js";
import { decideMirror } from "./decide-mirror.js";

const waiting = [created("t-1"), linked("t-1", "blocks", "x-1", { far_repository_id: "other" })];

/** Refreshes the mirror of x-1, in a repository "other" that has had these steps. */
const refresh =
  (...steps) =>
  async ({ view }) => {
    const far = { ...(await stateAfter(steps)).node("x-1"), repository_id: "other" };
    return decideMirror(view.node("repo>other/x-1"), far, 7);
  };

test("a new mirror gets the real issue's state and position", () =>
  given(waiting)
    .when(refresh(created("x-1"), created("x-2"), linked("x-1", "blocks", "x-2")))
    .thenEvents({
      far_end_changed: {
        far_repository_id: "other",
        far_issue_id: "x-1",
        far_position: 7,
        state: { live: true, title: "Task", blocked: true },
      },
    }));

test("a change that mirrors do not hold has no events", () =>
  given(waiting, refresh(created("x-1")))
    .when(refresh(created("x-1", { priority: "0" })))
    .thenEvents());

test("a mirror blocks until the real issue is closed", async () => {
  await given(waiting)
    .when(refresh(created("x-1")))
    .thenState({ issue: { ready: false } });
  await given(waiting, refresh(created("x-1")))
    .when(refresh(created("x-1"), closed("x-1")))
    .thenState({ issue: { ready: true } });
});

test.each([
  ["parent-child", [created("x-1", { status: "deferred" })]],
  ["parent-child", [created("x-1"), created("x-2"), linked("x-1", "blocks", "x-2")]],
  ["waits-for", [created("x-1"), created("x-2"), linked("x-2", "parent-child", "x-1")]],
])("a mirror passes the real issue's signals along a %s edge (%#)", (type, steps) =>
  given(created("t-1"), linked("t-1", type, "x-1", { far_repository_id: "other" }))
    .when(refresh(steps))
    .thenState({ issue: { ready: false } }),
);
