import { test } from "vitest";
import { targetInFile } from "../../../../libs/domain/beads/issue-record.js";
import { created, given, imported, linked, timeAt, updated, wait } from "../../../../test/tracker/given.js";

const later = { updated_at: timeAt(60_000) };
const retitled = updated({ fields: { title: "Ours" } });
const conflict = (reason, field = "") => ({ outcome: "uncounted", conflicts: [{ id: "t-1", reason, field }] });

test("a new line creates an issue", () =>
  given()
    .when(imported({ labels: ["ui"] }))
    .thenState({ merge: { outcome: "created" }, issue: { title: "Task", labels: ["ui"] } }));

test("the same line again has no events, even after an edit in Muster", async () => {
  await given(imported(), retitled).when(imported()).thenEvents();
  await given(imported())
    .when(imported())
    .thenState({ merge: { outcome: "unchanged" } });
});

test("changes to different fields are both kept", () =>
  given(imported(), retitled)
    .when(imported({ ...later, notes: "Theirs" }))
    .thenState({ merge: { outcome: "updated", conflicts: [] }, issue: { title: "Ours" }, texts: { notes: "Theirs" } }));

test("a conflict keeps Muster's value, and is reported until it is overwritten", async () => {
  const theirs = { ...later, title: "Theirs" };
  const conflicted = [imported(), retitled, imported(theirs)];
  await given(conflicted)
    .when(imported(theirs))
    .thenState({ merge: conflict("both_changed", "title"), issue: { title: "Ours" } });
  await given(conflicted)
    .when(imported(theirs, { overwrite: true }))
    .thenState({ merge: { outcome: "updated" }, issue: { title: "Theirs" } });
});

test.each([
  ["older_record", [imported(later)]],
  ["made_in_muster", [created("t-1")]],
])("a line is skipped as %s, unless it overwrites", async (reason, steps) => {
  await given(steps)
    .when(imported({ title: "Theirs" }))
    .thenState({ merge: conflict(reason), issue: { title: "Task" } });
  await given(steps)
    .when(imported({ title: "Theirs" }, { overwrite: true }))
    .thenState({ issue: { title: "Theirs" } });
});

test("the close time and reason follow the status", () =>
  given(imported())
    .when(imported({ ...later, status: "closed", closed_at: timeAt(5), close_reason: "Done" }))
    .thenState({ issue: { category: "closed", closed_at: timeAt(5) }, texts: { close_reason: "Done" } }));

test("an issue keeps the later of the two update times", () =>
  given(imported(), wait(90_000), retitled)
    .when(imported({ ...later, notes: "Theirs" }))
    .thenState({ issue: { updated_at: timeAt(90_000) } }));

test("a tombstone deletes an issue, and is not counted if there is none", async () => {
  const tombstone = imported({ ...later, status: "tombstone" });
  await given(imported())
    .when(tombstone)
    .thenState({ merge: { outcome: "updated" }, issue: { live: false } });
  await given()
    .when(tombstone)
    .thenState({ merge: { outcome: "uncounted", conflicts: [] } });
});

test("a file removes its own edges, but never one to another repository", () => {
  const far = linked("t-1", "blocks", "x-1", { far_repository_id: "other" });
  const targets = ["t-2", targetInFile(far.value.edge)];
  const dependencies = targets.map((depends_on_id) => ({ issue_id: "t-1", depends_on_id, type: "blocks" }));
  return given(imported(), far, imported({ dependencies }))
    .when(imported(later))
    .thenEvents({ issue_imported: { removed_edges: [{ depends_on_id: "t-2" }] } });
});
