import { z } from "zod";
import { Refusal } from "../../../contracts/refusal.js";
import { argumentsOf, count, flag, text, textOrNumber, textOrTexts, texts } from "../arguments.js";
import type { JsonObject } from "../invoke.js";
import { defineTool, type Rpc } from "../tool.js";

const issueFields = {
  title: text,
  type: text,
  issue_type: text,
  priority: textOrNumber,
  status: text,
  description: text,
  design: text,
  acceptance_criteria: textOrTexts,
  notes: text,
  assignee: text,
  estimated_minutes: textOrNumber,
  external_ref: text,
  spec_id: text,
  defer_until: text,
  deliver: text,
  metadata: z.unknown().describe("Any JSON"),
};

/** Tools take an issue's fields at the top level, while the RPCs take them under `fields`. */
function nestFields(flat: JsonObject, issueOwner: string | undefined): JsonObject {
  const entries = Object.entries(flat);
  const isField = (key: string): boolean => key in issueFields || key === "report";
  const given = Object.fromEntries(entries.filter(([key]) => isField(key)));
  const { type, issue_type = type, acceptance_criteria: criteria, ...fields } = given;
  if (type !== undefined && type !== issue_type) {
    throw new Refusal("invalid_argument", "type and issue_type are the same field, and differ: give only one.");
  }
  return {
    ...Object.fromEntries(entries.filter(([key]) => !isField(key))),
    fields: {
      ...fields,
      ...(issue_type !== undefined && { issue_type }),
      ...(issueOwner !== undefined && { owner: issueOwner }),
      ...(criteria !== undefined && { acceptance_criteria: [criteria].flat().join("\n") }),
    },
  };
}

export const captureIssue = defineTool({
  name: "capture_issue",
  description:
    "File a bug or request. The first sentence of problem becomes the title. " +
    "If an open issue says the same, you comment on it (outcome: existing), unless separate. " +
    "similar lists likely duplicates. preview stores nothing.",
  effect: "adds",
  input: {
    problem: text,
    current_behavior: text,
    acceptance_criteria: textOrTexts,
    deliver: text,
    preview: flag,
    separate: flag,
  },
  required: ["problem"],
  rpc: (request) => ({ path: "CaptureService/CaptureIssue", request }),
});

const plannedIssue = argumentsOf({
  key: text,
  ...issueFields,
  owner: text,
  labels: texts,
  parent: text,
  depends_on: texts,
  discovered_from: text,
});

export const createIssues = defineTool({
  name: "create_issues",
  description:
    "Create issues, all or nothing. Each needs a title. type: task, bug, feature, chore or epic. " +
    "priority: 0 (highest) to 4. key is a temporary name; parent (its epic) and depends_on (its blockers) take keys " +
    "or ids. deliver: change, plan or report. Returns ids by key. Retry any write with the same request_id.",
  effect: "adds",
  input: { issues: z.array(plannedIssue, "a list of issues") },
  required: ["issues"],
  inRun: {
    description:
      "File one issue or a whole plan, all or nothing. Each needs a title. type: task, bug, feature, chore or epic. " +
      "priority: 0 (highest) to 4. key is a temporary name; parent takes only a key, while depends_on (its blockers) " +
      "and discovered_from take keys or ids. Returns ids by key.",
    only: ["issues"],
  },
  rpc: ({ issues = [], ...request }) => ({
    path: "TrackerService/CreateIssues",
    request: { ...request, issues: issues.map(({ owner, ...issue }) => nestFields(issue, owner)) },
  }),
});

export const updateIssue = defineTool({
  name: "update_issue",
  description:
    "Change the given fields (an empty string clears one), add a comment, or log progress with append_notes. " +
    "labels replaces all labels. status: open reopens. With version, refused if the issue changed since. " +
    "Pass lease if you claimed it. comment_ref (last, or a history ref) edits or clears your comment.",
  effect: "changes",
  input: {
    id: text,
    ...issueFields,
    // `owner` is taken: it names the repository's owner.
    issue_owner: text,
    report: text,
    parent: text,
    labels: texts,
    add_labels: texts,
    remove_labels: texts,
    append_notes: text,
    comment: text,
    comment_ref: text,
    version: count,
    lease: text,
    force: flag,
  },
  required: ["id"],
  inRun: { description: "Add a comment to an issue.", effect: "adds", only: ["id", "comment"] },
  rpc(input) {
    if (input.comment_ref !== undefined) return changeComment(input);
    const { issue_owner, labels, ...update } = input;
    const replacing = labels && { replace_labels: true, add_labels: [...labels, ...(update.add_labels ?? [])] };
    return { path: "TrackerService/UpdateIssue", request: { ...nestFields(update, issue_owner), ...replacing } };
  },
});

/** A comment is changed without a lease, so one that the agent passes out of habit is ignored. */
function changeComment({
  owner,
  name,
  request_id,
  id,
  comment_ref,
  comment,
  lease: _lease,
  ...others
}: JsonObject): Rpc {
  if (comment === undefined || Object.keys(others).length > 0) {
    const message = "comment_ref goes with only id and comment: give the new text, or an empty one to delete it.";
    throw new Refusal("invalid_argument", message);
  }
  const request = { owner, name, request_id, id, comment_ref };
  return comment === ""
    ? { path: "TrackerService/DeleteComment", request }
    : { path: "TrackerService/EditComment", request: { ...request, text: comment } };
}

export const linkIssues = defineTool({
  name: "link_issues",
  description:
    "Make from depend on to (an id, or owner/name#id). type: blocks (default: from waits for to), " +
    "parent-child (from is the child), related, discovered-from or duplicates. remove: true unlinks.",
  effect: "changes",
  input: { from: text, to: text, type: text, remove: flag },
  required: ["from", "to"],
  rpc: ({ remove, ...request }) => ({ path: remove ? "TrackerService/RemoveEdge" : "TrackerService/AddEdge", request }),
});
