import { test } from "vitest";
import { claimed, closed, created, given, linked, synced, updated } from "../../../../test/tracker/given.js";
import { edgeRemoval } from "../edges/decide.js";
import { decideDelete, decideReopen } from "../issues/decide.js";
import { checkOwnership } from "./ownership.js";

const checked = (command) => (state) => checkOwnership(state.issue, [command(state)].flat());
const reopen = ({ issue }) => decideReopen(issue, "");
const removeEdges = (state) => state.edgesOf("t-1").map(edgeRemoval);
const setPriority = updated({ fields: { priority: "0" } });

test.each([
  ["title and labels", [synced()], updated({ fields: { title: "New" }, add_labels: ["ui"] })],
  ["priority", [synced({ origin: { has_priority: true } })], setPriority],
  ["status", [synced({ origin: { category: "done" } })], reopen],
  ["status", [synced(), claimed()], updated({ fields: { status: "blocked" }, lease: "secret" })],
  ["edge to t-2", [synced({ edges: [{ depends_on_id: "t-2", type: "blocks" }] })], removeEdges],
  ["existence", [synced()], ({ issue, context }) => decideDelete(issue, { lease: "", reason: "" }, context)],
])("the source owns the %s (%#)", (owned, steps, command) =>
  given(steps).when(checked(command)).thenRefused("owned_by_source", `owns the ${owned} of t-1`),
);

test.each([
  ["edit an issue that is not synced", [created("t-1")], updated({ fields: { title: "New" } }), "issue_updated"],
  ["set a priority if the source has none", [synced()], setPriority, "issue_updated"],
  ["undo a close that was made in Muster", [synced(), closed("t-1")], reopen, "issue_reopened"],
  [
    "release a claim",
    [synced(), claimed()],
    updated({ fields: { status: "open" }, lease: "secret" }),
    "issue_released",
  ],
  ["remove an edge that was added in Muster", [synced(), linked("t-1", "blocks", "t-2")], removeEdges, "edge_removed"],
])("a user can %s", (_name, steps, command, event) => given(steps).when(checked(command)).thenEvents(event));
