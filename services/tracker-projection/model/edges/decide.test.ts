import { test } from "vitest";
import { created, given, linked } from "../../../../test/tracker/given.js";
import { edgeRemoval, readEdgeType } from "./decide.js";

test.each([
  ["", "blocks"],
  [" Parent ", "parent-child"],
  ["WAITS_FOR", "waits-for"],
  ["related", "related"],
])("the type %j is %s", (text, type) =>
  given()
    .when(() => readEdgeType(text))
    .thenResult(type),
);

test("an unknown type is refused", () =>
  given()
    .when(() => readEdgeType("block"))
    .thenRefused("invalid_argument", "unknown"));

const remove = (state) => state.edgesOf("t-1").map(edgeRemoval);

test("removing an edge unblocks its issue", () =>
  given(created("t-1"), created("t-2"), linked("t-1", "blocks", "t-2"))
    .when(remove)
    .thenState({ issue: { ready: true, edges_out: 0 } }));

test("the removal of an edge to another repository names the real issue, and not its mirror", () =>
  given(created("t-1"), linked("t-1", "waits-for", "x-9", { far_repository_id: "other", any_children: true }))
    .when(remove)
    .thenEvents({
      edge_removed: { edge: { issue_id: "t-1", depends_on_id: "x-9", far_repository_id: "other", any_children: true } },
    }));
