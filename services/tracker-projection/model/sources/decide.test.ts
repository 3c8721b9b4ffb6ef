import { expect, test } from "vitest";
import { SourcedIssue } from "../../../../libs/contracts/internal.js";
import { claimed, closed, created, given, linked, synced, timeAt, updated } from "../../../../test/tracker/given.js";
import { toEdge } from "../edges/decide.js";
import { decideRemoval, problemWith } from "./decide.js";

const done = { status: "fixed", category: "done", status_revision: "2" };
const blocker = { depends_on_id: "t-2", type: "blocks" };
const remove = (state) => decideRemoval({ issue: state.issue, edges: state.edgesOf("t-1").map(toEdge) }, state.now);
const edgeSources = (state) => state.edgesOf("t-1").map(({ source }) => source);

test("a new item becomes a ready issue with the default priority", () =>
  given()
    .when(synced({ labels: ["ui"] }))
    .thenState({
      issue: { title: "Task", status: "new", priority: 2, labels: ["ui"], ready: true, created_at: timeAt(0) },
    }));

test("an item with only a newer time has no events", () =>
  given(synced())
    .when(synced({ updated_at: timeAt(9) }))
    .thenEvents());

test("only the changes are recorded", () =>
  given(synced({ labels: ["a", "b"] }))
    .when(synced({ labels: ["b", "c"] }))
    .thenEvents({
      issue_synced: { fields: { title: undefined, status: undefined }, added_labels: ["c"], removed_labels: ["a"] },
    }));

test("a priority that was set in Muster stays, and one that the source drops is reset", async () => {
  await given(synced(), updated({ fields: { priority: "0" } }))
    .when(synced())
    .thenEvents();
  await given(synced({ fields: { priority: "0" }, origin: { has_priority: true } }))
    .when(synced())
    .thenState({ issue: { priority: 2 } });
});

test("a claim survives an open status, and ends when the item is done", async () => {
  const held = [synced(), claimed()];
  await given(held)
    .when(synced({ origin: { status: "triaged", status_revision: "2" } }))
    .thenState({ issue: { status: "in_progress", lease: { account: "robin" } } });
  await given(held)
    .when(synced({ origin: done }))
    .thenState({ issue: { status: "fixed", category: "closed", lease: null } });
});

test("a close in Muster stays until the source's status changes", async () => {
  const closedHere = [synced(), closed("t-1")];
  await given(closedHere).when(synced()).thenEvents();
  await given(closedHere)
    .when(synced({ origin: { ...done, status_revision: "1" } }))
    .thenEvents();
  await given(closedHere)
    .when(synced({ origin: { status_revision: "2" } }))
    .thenState({ issue: { category: "open" } });
});

test("the source's edges come and go, and an edge that a user added stays", async () => {
  await given(synced({ edges: [blocker] }))
    .when(edgeSources)
    .thenResult(["forge"]);
  await given(synced({ edges: [blocker] }), synced())
    .when(edgeSources)
    .thenResult([]);
  await given(synced(), linked("t-1", "blocks", "t-2"), synced({ edges: [blocker] }), synced())
    .when(edgeSources)
    .thenResult([""]);
});

test("an item that is gone is deleted once, and can come back", async () => {
  await given(synced({ edges: [blocker] }))
    .when(remove)
    .thenState({ issue: { live: false, edges_out: 0 } });
  await given(synced(), remove).when(remove).thenEvents();
  await given(synced(), remove)
    .when(synced())
    .thenState({ issue: { ready: true } });
});

test("an issue that is not synced is never removed", () => given(created("t-1")).when(remove).thenEvents());

test.each([
  [[], {}, undefined],
  [[created("t-1")], {}, expect.stringContaining("has its id")],
  [[], { id: "t-1 " }, expect.stringContaining("white space")],
  [[], { labels: Array(1_001).fill("a") }, expect.stringContaining("1,000 labels")],
  [[], { fields: { title: "x".repeat(2_001) } }, expect.stringContaining("title is over")],
])("an item is checked before it is stored (%#)", (steps, item, problem) =>
  given(steps)
    .when(({ issue }) => problemWith(SourcedIssue.fromPartial({ id: "t-1", origin: {}, ...item }), issue))
    .thenResult(problem),
);
