import { test } from "vitest";
import { runIdOf } from "../../../../libs/domain/runs/run-id.js";
import { created, given, imported, linked, started, synced, timeAt, updated } from "../../../../test/tracker/given.js";

const open = created("t-1");
const dependencies = [{ issue_id: "t-1", depends_on_id: "t-2", type: "blocks", created_by: "kim" }];

// A rebuild writes these texts again for old events, so they must never change.
test.each([
  [
    [open, linked("t-1", "parent-child", "t-2")],
    ["robin added the parent t-2.", "robin added the child t-1."],
  ],
  [
    [open, linked("t-1", "blocks", "t-2")],
    ["robin added the dependency on t-2.", "robin added the dependent t-1."],
  ],
  [
    [open, linked("t-1", "related", "t-2")],
    ["robin added the related link to t-2.", "robin added the related link from t-1."],
  ],
  [
    [open, linked("t-1", "blocks", "x-1", { far_repository_id: "other" })],
    ["robin added the dependency on an issue in another repository."],
  ],
  [
    [open, updated({ fields: { priority: "1" }, add_labels: ["ui"] })],
    ['robin changed the priority from P2 to P1 and added the label "ui".'],
  ],
  [
    [imported({ created_at: timeAt(0), created_by: "sam", dependencies })],
    ["kim added the dependency on t-2.", "robin imported it from a beads file."],
  ],
  [
    [
      imported({ created_at: timeAt(0), created_by: "sam", dependencies }),
      imported({ created_at: timeAt(0), created_by: "sam", title: "New" }),
    ],
    [
      "kim added the dependency on t-2.",
      "robin imported it from a beads file.",
      "robin removed the dependency on t-2.",
      'robin retitled it to "New", by an import.',
    ],
  ],
  [[synced(), synced({ edges: [{ depends_on_id: "t-2", type: "blocks" }] })], ["forge added the dependency on t-2."]],
  [
    [open, started({ dispatch: { id: "d-1", role: "reviewer", thread: { id: "pr-1" } } })],
    [`robin started the run ${runIdOf("secret")} as reviewer on pr-1, attempt 1 of 3.`],
  ],
])("history %# says, after the issue's creation, what it always has", (steps, summaries) =>
  given(steps)
    .when(({ history }) => history.slice(1).map(({ summary }) => summary))
    .thenResult(summaries),
);
